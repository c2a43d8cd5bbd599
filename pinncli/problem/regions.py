"""Named parts of the domain, and the checks on constants that have a value for each."""

from __future__ import annotations

from itertools import combinations

import numpy as np

from pinncli.geometry.domain import Place
from pinncli.problem.document import Node
from pinncli.problem.names import signature
from pinncli.problem.places import PlaceReader
from pinncli.problem.scope import Scope

SAMPLES = 4000


def read_regions(node: Node, scope: Scope, places: PlaceReader) -> None:
    """Name each region as a place, and as a test for `where`."""
    domain, random = places.domain, np.random.default_rng(0)
    regions: dict[str, Place] = {}
    for text, entry in node.entries("glass: y < 0.5").items():
        name = signature(text, entry)[0]
        if name in places.named:
            raise entry.error(f"`{name}` is already a place", "Rename the region.")
        regions[name] = places.named[name] = places.read(entry)
        if any(domain.dimension(patch) < len(domain.names) for patch in regions[name]):
            raise entry.error(f"the region `{name}` has no inside", "Bound it with < and >, as in `y < 0.5`.")
        scope.regions[name] = entry
    inner = {name: domain.scatter(place, SAMPLES, random) for name, place in regions.items()}
    for first, second in combinations(regions, 2):
        shared = (domain.covers(regions[a], inner[b]).mean() for a, b in ((first, second), (second, first)))
        if max(shared) > 2 / SAMPLES:
            raise scope.regions[second].error(f"the regions `{first}` and `{second}` overlap", "Narrow one of them.")
    everywhere = domain.draw(domain.whole, SAMPLES, random)
    for name, declared in scope.names.items():
        if declared.kind in ("constant", "definition") and isinstance(declared.node.value, dict) and regions:
            listed = declared.node.entries("", list(regions))
            bare = ~domain.covers(tuple(patch for region in listed for patch in regions[region]), everywhere)
            if bare.any():
                at = ", ".join(f"{each} = {value:g}" for each, value in zip(domain.names, everywhere[:, bare][:, 0]))
                raise declared.node.error(f"`{name}` has no value at {at}", "Give it one for every part of the domain.")
