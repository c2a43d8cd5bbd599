"""Sorts an expression's probes by the network and the point that they read, with just the derivatives needed."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import sympy
import torch
from sympy import Expr, Symbol
from torch import Tensor

from pinncli.compiler.ansatz import Wiring
from pinncli.models.channels import Channel, Channels, Laplacian
from pinncli.problem.nodes import Probe, differentiated, probes, sensitivity, symbol
from pinncli.problem.program import Array, Program


class Site:
    """One network at one point, which is an expression of a term's own point."""

    def __init__(self, network: int, wiring: Wiring, point: tuple[Expr, ...], wanted: Sequence[Channel]) -> None:
        self.network, self.point, self.outputs = network, point, len(wiring.outputs)
        self.channels = Channels(wanted, len(point))
        arguments = [symbol(name) for name in wiring.arguments]
        jets = [
            _along(each.expression, arguments, channel) for each in wiring.features for channel in self.channels.members
        ]
        self.features = Program(jets, arguments, arrays=torch)

    def inputs(self, point: Sequence[Array], like: Tensor) -> Tensor:
        """The jet of the network's features, at as many points as `like` has entries."""
        columns = self.features([at if isinstance(at, Tensor) else torch.full_like(like, at) for at in point])
        jet = like.new_empty(len(columns), *like.shape)
        for row, column in zip(jet, columns):
            row[...] = column
        return jet.view(len(columns) // len(self.channels), len(self.channels), like.numel())


def _along(feature: Expr, arguments: Sequence[Symbol], channel: Channel) -> Expr:
    if not isinstance(channel, Laplacian):
        return differentiated(feature, arguments, channel)
    return sympy.Add(
        *(weight * differentiated(feature, [name], [2]) for name, weight in zip(arguments, channel.weights))
    )


@dataclass(frozen=True)
class Read:
    """Where in the sites' output jets a probe is found."""

    name: Symbol
    site: int
    output: int
    channel: int


def find_sites(expressions: Sequence[Expr], wirings: Sequence[Wiring]) -> tuple[list[Expr], list[Site], list[Read]]:
    """The expressions with a symbol in place of each probe, the sites, and what each symbol reads."""
    network_of = {name: index for index, wiring in enumerate(wirings) for name in wiring.outputs}
    groups: dict[tuple[int, tuple[Expr, ...]], list[Probe]] = {}
    for probe in probes(*expressions):
        groups.setdefault((network_of[probe.field], probe.point), []).append(probe)
    sites: list[Site] = []
    reads: list[Read] = []
    stand_ins: dict[Probe, Expr] = {}
    for (network, point), members in groups.items():
        channels = _channels(expressions, members)
        site = Site(network, wirings[network], point, list(channels.values()))
        for probe in members:
            stand_ins[probe] = symbol(f"@{len(reads)}") if probe in channels else sympy.S.Zero
            if probe in channels:
                output = wirings[network].outputs.index(probe.field)
                reads.append(Read(stand_ins[probe], len(sites), output, site.channels.index[channels[probe]]))
        sites.append(site)
    return [expression.xreplace(stand_ins) for expression in expressions], sites, reads


def _channels(expressions: Sequence[Expr], members: Sequence[Probe]) -> dict[Probe, Channel]:
    """Each probe's channel. Pure second derivatives that occur only in one sum are all read through the first."""
    plain: dict[Probe, Channel] = {probe: probe.orders for probe in members}
    if any(sum(probe.orders) > 2 for probe in members):
        return plain
    merged = dict(plain)
    for field in {probe.field for probe in members}:
        bends = [probe for probe in members if probe.field == field and 2 in probe.orders]
        if len(bends) < 2:
            continue
        ratios = set()
        for expression in expressions:
            first, *others = (sensitivity(expression, probe) for probe in bends)
            if first != 0 or any(other != 0 for other in others):
                ratios.add((sympy.S.One, *(other / first for other in others)))
        if len(ratios) == 1 and all(ratio.is_number and ratio.is_finite for ratio in next(iter(ratios))):
            weights = {probe.orders.index(2): float(ratio) for probe, ratio in zip(bends, ratios.pop())}
            merged[bends[0]] = Laplacian(tuple(weights.get(axis, 0.0) for axis in range(len(bends[0].orders))))
            for probe in bends[1:]:
                del merged[probe]
    return min(plain, merged, key=lambda choice: len(Channels(choice.values(), len(members[0].orders))))
