"""Shapes and their places, against areas, the divergence theorem and closed forms."""

from __future__ import annotations

import io
from math import pi, sqrt

import numpy as np
import pytest
from matplotlib.image import imread
from support import problem_of, refusal

from pinncli.geometry.domain import Domain, Place
from pinncli.geometry.features import find_corners
from pinncli.problem.nodes import symbol
from pinncli.problem.places import level_set
from pinncli.report.domain_picture import draw_domain

SHAPES = "{plate: 'rectangle((0, 0), (4, 2))', hole: 'disk((1, 1), a)'}"
ELL = "x, y: rectangle((-1, -1), (1, 1)) - rectangle((0, 0), (1, 1))"
SQUARE = "x: [-1, 1]; y: [-1, 1]"


def text_of(domain: str, conditions: str = "boundary: u = 0", equation: str = "lap(u) = 0", shapes: str = "") -> str:
    """Semicolons part the entries. The shapes are on line 1, and the domain starts on line 3."""
    shapes = shapes or (SHAPES if "plate" in domain else "{}")
    domain, conditions = (text.replace("; ", "\n  ") for text in (domain, conditions))
    rest = f"constants: {{a: 0.5}}\nfields: [u]\nequations: {equation}\nconditions:\n  {conditions}\n"
    return f"shapes: {shapes}\ndomain:\n  {domain}\n{rest}"


def domain_of(domain: str) -> Domain:
    return problem_of(text_of(domain), checked=False).domain


def place_of(domain: str, place: str, others: str = "") -> tuple[Domain, Place]:
    problem = problem_of(text_of(domain, f"{place}: u = 0; {others}"), checked=False)
    return problem.domain, next(each.place for each in problem.conditions if each.name == place)


def scattered(domain: Domain, place: Place, count: int = 300) -> np.ndarray:
    return domain.scatter(place, count, np.random.default_rng(0))


def enclosed(domain: Domain) -> float:
    """The volume, as the flux of the position through the boundary. The origin is off-centre, to test every face."""
    size, flux = len(domain.names), 0.0
    for face in domain.boundary():
        points = scattered(domain, (face,), 4000)
        offsets = points[:size] - (domain.centre + 0.1 * domain.size)[:, None]
        flux += domain.measure(face) * (offsets * points[size:]).sum(0).mean()
    return flux / size


@pytest.mark.parametrize(
    ("shape", "volume", "surface"),
    [
        ("x, y: plate - hole", 8 - pi / 4, 12 + pi),
        ("x, y: plate - (hole - disk((1, 1), 0.25))", 8 - 3 * pi / 16, 12 + 1.5 * pi),
        ("x, y: ellipse((1, 2), 2, 1, pi/5)", 2 * pi, 9.688448),
        ("x, y: polygon((0, 0), (0, 3), (4, 0), (0, 0))", 6, 12),
        ("x, y: disk((0, 0), 1) & disk((1, 0), 1)", 2 * pi / 3 - sqrt(3) / 2, 4 * pi / 3),
        ("x, y: plate + rectangle((2, 0), (6, 2))", 12, 16),
        ("x, y: plate + rectangle((4, 0), (6, 1))", 10, 16),
        ("x, y: disk((0, 0), 1e-6) - rectangle((-1, -1), (1, 0))", pi / 2 * 1e-12, (pi + 2) * 1e-6),
        (ELL, 3, 8),
        ("x, y, z: box((0, 0, 0), (2, 2, 1)) - cylinder((1, 1, 0), (1, 1, 1), a)", 4 - pi / 4, 16 + pi / 2),
        ("x, y, z: cylinder((0, 0, 0), (1, 2, 2), 1) + ball((0, 0, 0), 1)", 11 * pi / 3, 9 * pi),
        ("x, y: plate - hole; z: [0, 2]", 16 - pi / 2, 40 + 1.5 * pi),
    ],
)
def test_a_shape_has_its_volume_surface_and_outward_normals(shape, volume, surface):
    domain = domain_of(shape)
    assert domain.measure(domain.whole) == pytest.approx(volume, rel=3e-3, abs=0)
    assert sum(map(domain.measure, domain.boundary())) == pytest.approx(surface, rel=1e-3, abs=0)
    assert enclosed(domain) == pytest.approx(volume, rel=3e-3, abs=0)
    points = scattered(domain, domain.boundary())
    at, normals = np.split(points, 2)
    assert np.linalg.norm(normals, axis=0) == pytest.approx(1, abs=1e-14)
    assert domain.contains(np.vstack([at + 1e-10 * domain.size.min() * normals, normals])).all()
    assert not domain.contains(np.vstack([at + 1e-6 * domain.size.max() * normals, normals])).any()


def test_an_edge_that_was_cut_away_is_outside_and_every_vertex_is_inside():
    domain = domain_of(ELL)
    at = {"x": np.array([1, 0.5, 1, 0, 0, 1, np.nan]), "y": np.array([0.5, 1, 1, 0, 1, 0, 0])}
    assert domain.contains(domain.points(at)).tolist() == [False, False, False, True, True, True, False]


def test_a_thin_ring_gets_its_points():
    domain = domain_of("x, y: disk((0, 0), 1) - disk((0, 0), 0.9995)")
    x, y = scattered(domain, (domain.whole,), 8000)[:2]
    assert np.histogram(np.arctan2(y, x), 8)[0] == pytest.approx(1000, rel=0.1)
    assert domain.measure(domain.whole) == pytest.approx(pi * (1 - 0.9995**2), rel=0.02)


@pytest.mark.parametrize(
    ("domain", "place", "others", "measure", "has_normal"),
    [
        ("x, y: plate - hole", "hole", "", pi, True),
        ("x, y: plate - hole", "hole and y > 1", "", pi / 2, True),
        ("x, y: plate - hole", "rest", "x = 0 or (hole and y > 1): u = 0", 10 + pi / 2, True),
        ("x, y: plate - hole", "(x - 1)^2 + (y - 1)^2 = a^2", "", pi, True),
        ("x, y: plate - hole", "boundary and x = 4", "", 2, True),
        ("x, y: plate - hole", "x = 1", "", 1, False),
        ("x, y: plate - hole", "hole and y = 1", "", 2, False),
        ("x, y: plate - hole", "y = x", "", 2 * sqrt(2) - 1, False),
        ("x, y: plate - hole; t: [0, 3]", "hole", "", 3 * pi, True),
        ("x, y: plate - hole; t: [0, 3]", "t = 0", "", 8 - pi / 4, False),
        ("x, y: polygon((0, 0), (1, 0), (1, 1))", "y = x", "", sqrt(2), True),
        (ELL, "x = 0", "", 1, True),
        (ELL, "x = 0 and y < 0", "", 1, False),
        (ELL, "x = 0 and y = -0.5", "", 1, False),
        (SQUARE, "x^2 + y^2 = 0.25", "", pi, False),
        (SQUARE, "(x - 0.3)^2 + y^2 = 1e-6", "", 2e-3 * pi, False),
        (SQUARE, "x^2 = 1", "", 4, True),
        (SQUARE, "max(abs(x), abs(y)) = 1", "", 8, True),
        (SQUARE + "; z: [-1, 1]", "x^2 + y^2 + z^2 = 0.25", "", pi, False),
    ],
)
def test_a_place_has_its_measure(domain, place, others, measure, has_normal):
    domain, place = place_of(domain, place, others)
    assert sum(map(domain.measure, place)) == pytest.approx(measure, rel=3e-3)
    assert {domain.has_normal(patch) for patch in place} == {has_normal}
    assert domain.covers(place, scattered(domain, place)).all()


def test_a_level_set_is_met_to_rounding_and_leaves_out_the_boundary():
    x, y = symbol("x"), symbol("y")
    domain = domain_of(ELL)
    at = scattered(domain, level_set(domain, x**2 + 4 * y**2 - 0.5, domain.whole))
    assert at[0] ** 2 + 4 * at[1] ** 2 == pytest.approx(0.5, abs=1e-14)
    assert sum(map(domain.measure, level_set(domain, y, domain.whole))) == pytest.approx(1, rel=1e-3)
    assert [patch.lower[0] for patch in level_set(domain, x**2 - 0.25, domain.whole)] == pytest.approx([-0.5, 0.5])
    for level in (x - 1, x**2 - 1, x**2 + y**2 + 1, x + y - 1.5, 1 / (x - 0.3)):
        assert not level_set(domain, level, domain.whole)


def test_holes_and_re_entrant_corners_are_found():
    assert domain_of("x, y: plate - hole + disk((4, 1), 1)").holes() == [((0, 1), (1, 1), 0.5)]
    assert find_corners(domain_of("x, y: plate - hole").body) == []
    ((_, vertex, angle, outward),) = find_corners(domain_of(ELL).body)
    assert (*vertex, angle, *outward) == pytest.approx((0, 0, 1.5 * pi, sqrt(0.5), sqrt(0.5)), abs=1e-8)
    corners = sorted(
        find_corners(domain_of("x, y: disk((0, 0), 1) + disk((1, 0), 1)").body), key=lambda each: each.vertex[1]
    )
    assert [each.vertex for each in corners] == [pytest.approx((0.5, sign * sqrt(0.75))) for sign in (-1, 1)]
    assert [each.angle for each in corners] == pytest.approx([4 * pi / 3] * 2, abs=1e-4)


def test_nearness_is_large_at_a_small_hole_and_in_a_thin_gap():
    domain = domain_of("x, y: plate - disk((3, 1), 0.02) - disk((1, 1), 0.98)")
    at = {"x": np.array([3.03, 1, 3, 3]), "y": np.array([1, 0.01, 0.01, 0.5])}
    hole, gap, edge, far = domain.nearness(domain.points(at))
    assert min(hole, gap) > 10 * edge > 30 * far > 0
    assert not domain_of(SQUARE).nearness(np.zeros((4, 1))).any()


@pytest.mark.parametrize(
    ("text", "line", "said"),
    [
        (text_of("x, y: disk(0, 0, 1)"), 3, "disk((0, 0), 1)"),
        (text_of("x, y: disk((0, 0), -1)"), 3, "radius"),
        (text_of("x, y: disk((0, x), 1)"), 3, "real number"),
        (text_of("x, y: disk((0, 0), 1e200)"), 3, "other units"),
        (text_of("x, y: circle((0, 0), 1)"), 3, "`disk`"),
        (text_of("x, y: rectangle((0, 0), (0, 1))"), 3, "flat"),
        (text_of("x, y: polygon((0, 0), (1, 1), (1, 0), (0, 1))"), 3, "crosses"),
        (text_of("x, y: polygon((0, 0), (1, 1), (2, 2))"), 3, "one line"),
        (text_of("x, y: hole - plate"), 3, "empty"),
        (text_of("x, y: plate & disk((9, 9), 1)"), 3, "empty"),
        (text_of("x, y: plate - hol"), 3, "`hole`"),
        (text_of("x, y: 2*plate"), 3, "not a shape"),
        (text_of("x, y, z: plate"), 1, "extrude"),
        (text_of("x: plate"), 3, "two or three"),
        (text_of("x, t: plate"), 3, "time"),
        (text_of("x, y: b", shapes="{b: c, c: b}"), 1, "b -> c -> b"),
        (text_of(SQUARE, shapes=SHAPES), 1, "uses no shape"),
        (text_of("x, y: " + " + ".join(["disk((0, 0), 1)"] * 201)), 3, "200 parts"),
        (text_of("x, y: plate + hole", "hole: u = 0"), 8, "No part of `hole`"),
        (text_of("x, y: plate", "hole: u = 0"), 8, "`hole` is not a place"),
        (text_of("x, y: plate - hole", "x = 1 and y = 1: u = 0"), 8, "holds no point"),
        (text_of("x, y: plate - hole", "plate: u = 0"), 7, "`hole` has no condition"),
        (text_of("x, y: plate - hole", "hole or x = 0 or x = 4 or y = 0: u = 0"), 7, "`plate and y = 2`"),
        (text_of("x, y: plate - hole", "boundary: u = 0; plate: u_n = 0", "lap(lap(u)) = 1"), 7, "1 of the 2"),
        (text_of("x, y: plate - hole", "boundary: u = 0; hole and y > 1: u = 1"), 9, "contradicts"),
        (text_of("x, y: plate - hole; z: [0, 1]", "plate or hole or z = 0: u = 0"), 8, "`z = 1`"),
    ],
)
def test_a_fault_is_named_with_its_line(text, line, said):
    error = refusal(text)
    assert said in str(error)
    assert error.where.line == line
    assert error.remedy


def test_an_outflow_and_a_free_part_need_no_condition():
    problem_of(text_of("x, y: plate - hole", "x = 0: u = 1", "u_x + u_y = 0"))
    problem_of(text_of("x, y: plate - hole", "plate: u = 1; hole: free"))


@pytest.mark.parametrize(
    ("domain", "conditions"),
    [
        ("x: [0, 1]", "x = 0: u = 0; x = 1: u = 1"),
        ("x: [0, 1]; t: [0, 1]", "t = 0: u = 0; boundary: u = 0"),
        ("x, y: plate - hole", "hole: u = 0; rest: u = 1"),
        ("x, y: plate - hole; z: [0, 1]", "hole: u = 0; rest: u = 1"),
    ],
)
def test_the_picture_gives_each_place_a_colour(domain, conditions):
    problem = problem_of("title: $\\nonsense{$\n" + text_of(domain, conditions), checked=False)
    red, green, blue = imread(io.BytesIO(draw_domain(problem)))[:, :640, :3].transpose(2, 0, 1)
    assert (blue > 2 * red + 0.1).sum() > 30
    assert ((red > green + 0.2) & (green > blue + 0.1)).sum() > 30
