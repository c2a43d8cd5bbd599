"""Shapes from STL files, point clouds and tables of vertices."""

from __future__ import annotations

from math import pi
from pathlib import Path

import numpy as np
import pytest
import trimesh
from support import refusal
from test_geometry import domain_of, enclosed, place_of, scattered, text_of

from pinncli.geometry import stl
from pinncli.geometry.features import find_corners

PART, SIDES = 'x, y, z: stl("part.stl")', 48


@pytest.fixture(autouse=True)
def _in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def washer() -> trimesh.Trimesh:
    return trimesh.creation.annulus(0.5, 1, 0.254, sections=SIDES)


def save(triangles: np.ndarray, file_type: str = "stl") -> None:
    faces = np.arange(3 * len(triangles)).reshape(-1, 3)
    trimesh.Trimesh(triangles.reshape(-1, 3), faces, process=False).export("part.stl", file_type)


def save_table(header: str, *columns: np.ndarray) -> None:
    np.savetxt("cloud.csv", np.vstack(columns).T, delimiter=",", header=header, comments="")


@pytest.mark.parametrize(("scale", "file_type"), [(1, "stl"), (1e-9, "stl"), (100, "stl_ascii")])
def test_a_mesh_has_its_volume_and_holds_its_vertices(scale, file_type):
    save(scale * washer().triangles, file_type)
    domain = domain_of(PART)
    volume = SIDES / 2 * np.sin(2 * pi / SIDES) * 0.75 * 0.254 * scale**3
    assert domain.measure(domain.whole) == pytest.approx(volume, rel=3e-3, abs=0)
    vertices = trimesh.load_mesh("part.stl", process=False).vertices.T
    assert domain.contains(vertices).all()
    assert not domain.contains(vertices * [[1], [1], [1 + 1e-6]]).any()


def test_a_flat_face_is_found_despite_single_precision():
    save(washer().triangles)
    domain, top = place_of(PART, "z = 0.127")
    assert scattered(domain, top)[5] == pytest.approx(1)
    domain, rest = place_of(PART, "rest", "z = 0.127: u = 0")
    assert scattered(domain, rest)[5].max() < 1e-9


@pytest.mark.parametrize("turned", [slice(0), slice(None), slice(None, None, 3)])
def test_reversed_facets_are_turned_and_a_cavity_stays_one(turned):
    outer, inner = (trimesh.creation.box([side] * 3).triangles for side in (2, 1))
    triangles = np.concatenate([outer, inner[:, ::-1]])
    triangles[turned] = triangles[turned, ::-1]
    save(triangles)
    domain = domain_of(PART)
    assert (domain.measure(domain.whole), enclosed(domain)) == pytest.approx((7, 7), rel=3e-3)


def test_a_faulty_mesh_is_refused(monkeypatch):
    save(washer().triangles[1:])
    assert "problem.yaml:3: `part.stl` is not closed: 3 edges" in str(refusal(text_of(PART)))
    for content in (Path("part.stl").read_bytes()[:-70], b"", b"solid\nendsolid\n", b"x,y,z\n1,2,3\n"):
        Path("part.stl").write_bytes(content)
        assert "not an STL file" in str(refusal(text_of(PART)))
    save(washer().triangles)
    monkeypatch.setattr(stl, "MAX_FACETS", 100)
    assert "more than 100 facets" in str(refusal(text_of(PART)))


@pytest.mark.parametrize("has_normals", [False, True])
def test_a_cloud_outlines_a_ring(has_normals):
    angles = 2 * pi * (np.arange(300) + np.random.default_rng(0).uniform(0, 0.6, 300)) / 300
    circle = np.array([np.cos(angles), np.sin(angles)])
    at, normals = np.hstack([circle, circle / 2]), np.hstack([circle, -circle])
    save_table(*(("x,y,nx,ny", at, 3 * normals) if has_normals else ("x,y", at)))
    domain = domain_of('x, y: points("cloud.csv")')
    assert domain.measure(domain.whole) == pytest.approx(0.75 * pi, rel=3e-3)
    found = scattered(domain, domain.boundary())
    radius = np.hypot(*found[:2])
    assert found[2:] == pytest.approx(found[:2] * np.sign(radius - 0.75) / radius, abs=1e-4)
    assert domain.contains(at).all()


@pytest.mark.parametrize(("order", "volume"), [(2, 4 * pi / 3), (np.inf, 8)])
def test_a_random_cloud_outlines_a_ball_and_a_cube(order, volume):
    at = np.random.default_rng(0).uniform(-1, 1, (3, 3000))
    save_table("x,y,z", at / np.linalg.norm(at, order, axis=0))
    domain = domain_of('x, y, z: points("cloud.csv")')
    found = scattered(domain, domain.boundary())
    assert (found[:3] * found[3:]).sum(0).min() > 0.3
    assert scattered(domain, (domain.whole,), 1).size
    assert domain.contains(at[:, :500] * 1.2).mean() * 2.4**3 == pytest.approx(volume, rel=0.15)


def test_a_cloud_that_outlines_nothing_is_refused():
    cloud, along = text_of('x, y: points("cloud.csv")'), np.linspace(0, pi, 100)
    save_table("x,y", np.random.default_rng(0).random((2, 500)))
    assert "fills a region" in str(refusal(cloud))
    save_table("x,y", np.cos(along), np.sin(along))
    assert "does not close" in str(refusal(cloud))
    save_table("x,y,nx", along, along, along)
    assert "`ny`" in str(refusal(cloud))


def test_a_long_polygon_from_a_file_has_few_patches():
    angles = np.linspace(0, 2 * pi, 500)
    save_table("x,y", np.cos(angles), np.sin(angles))
    domain = domain_of('x, y: polygon("cloud.csv")')
    assert len(domain.boundary()) <= 32
    assert enclosed(domain) == pytest.approx(pi, rel=1e-3)
    assert find_corners(domain.body) == []
