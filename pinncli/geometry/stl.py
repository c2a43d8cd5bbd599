"""A closed mesh from an STL file."""

from __future__ import annotations

import io
from pathlib import Path
from typing import Any

import numpy as np

from pinncli.errors import InputError
from pinncli.geometry.facets import Facets, area_vectors
from pinncli.geometry.grouping import cavities, components, members
from pinncli.geometry.solids import Faceted
from pinncli.geometry.surfaces import lengths

MAX_BYTES = 100_000_000
MAX_FACETS = 500_000
COARSER = "Export it with a coarser tolerance, as binary STL."


def read_stl(path: Path) -> Faceted:
    import trimesh  # slow to import

    triangles = _triangles(path)
    vertices = triangles.reshape(-1, 3)
    size = np.ptp(vertices, axis=0).max()
    # trimesh's tolerances are absolute, so it is given the part at unit size.
    mesh = trimesh.Trimesh((vertices - vertices.min(0)) / size, np.arange(len(vertices)).reshape(-1, 3), process=False)
    mesh.merge_vertices(digits_vertex=7)
    merged = np.empty((len(mesh.vertices), 3))
    merged[mesh.faces.ravel()] = vertices
    mesh.update_faces((mesh.faces != np.roll(mesh.faces, 1, 1)).all(1))
    edges = np.asarray(mesh.edges)
    is_sound = np.array_equal(np.sort(edges @ [len(merged), 1]), np.sort(edges @ [1, len(merged)]))
    if not is_sound:
        _repair(mesh, merged, path)
    faces = np.asarray(mesh.faces)
    faces = faces[lengths(area_vectors(merged[faces].transpose(1, 2, 0))) > 1e-15 * size**2]
    corners, neighbours = merged[faces].transpose(1, 2, 0), trimesh.graph.face_adjacency(faces).T
    if not is_sound:
        corners = _shells_outward(corners, neighbours)
    if not faces.size or abs(volume := _volume(corners)) < 1e-12 * size**3:
        raise InputError(f"`{path.name}` encloses no volume", "Export a solid, not a sheet.")
    return Faceted(Facets(np.ascontiguousarray(corners if volume > 0 else corners[::-1])), neighbours)


def _triangles(path: Path) -> np.ndarray:
    import trimesh

    if path.stat().st_size > MAX_BYTES:
        raise InputError(f"`{path.name}` is larger than {MAX_BYTES // 10**6} MB", COARSER)
    unreadable = InputError(f"`{path.name}` is not an STL file, or is cut short", "Export it again as STL.")
    try:
        content = path.read_bytes()
        if len(content) != 84 + 50 * int.from_bytes(content[80:84], "little"):
            # Only the ASCII in a text file matters, and trimesh would guess at the encoding of the rest.
            content = content.decode("ascii", "ignore").replace("\r", "\n").encode()
        triangles = np.array(trimesh.load_mesh(io.BytesIO(content), file_type="stl", process=False).triangles)
    except Exception as error:  # trimesh raises whatever its parsing runs into
        raise unreadable from error
    if not triangles.size or not np.isfinite(triangles).all() or not np.ptp(triangles, axis=(0, 1)).any():
        raise unreadable
    if len(triangles) > MAX_FACETS:
        raise InputError(f"`{path.name}` has more than {MAX_FACETS} facets", COARSER)
    return triangles


def _repair(mesh: Any, vertices: np.ndarray, path: Path) -> None:
    """Drop repeated facets and turn reversed ones. A gap is not filled, as its shape would be a guess."""
    import trimesh

    mesh.update_faces(mesh.unique_faces())
    edges, uses = np.unique(mesh.edges_sorted, axis=0, return_counts=True)
    if (loose := edges[uses % 2 == 1]).size:
        at = ", ".join(f"{value:g}" for value in vertices[loose[0, 0]])
        message = f"`{path.name}` is not closed: {len(loose)} edges border a gap, one of them at ({at})"
        raise InputError(message, "Export it as a watertight solid, or fill its holes in a mesh editor.")
    trimesh.repair.fix_winding(mesh)


def _volume(corners: np.ndarray) -> float:
    return float(((corners[0] - corners[0, :, :1]) * area_vectors(corners)).sum() / 3)


def _shells_outward(corners: np.ndarray, neighbours: np.ndarray) -> np.ndarray:
    shells = members(components(corners.shape[2], neighbours))
    parts = [corners[:, :, shell] for shell in shells]
    parts = [part if _volume(part) > 0 else part[::-1] for part in parts]
    hollow = cavities([np.hstack(list(part)) for part in parts], [Facets(part).encloses for part in parts])
    for shell, part, is_cavity in zip(shells, parts, hollow):
        corners[:, :, shell] = part[::-1] if is_cavity else part
    return corners
