"""The operators in curved coordinates, against the same fields in Cartesian ones."""

from __future__ import annotations

import numpy as np
import pytest
import sympy
from support import problem_of, refusal
from sympy import cos, pi, sin

from pinncli.problem.curved import frame_of
from pinncli.problem.model import coordinate_symbols, values_at
from pinncli.problem.nodes import probes, sensitivity, symbol
from pinncli.problem.vectors import Frame, components, each, volume_element

r, theta, phi, x, y, z = map(symbol, ("r", "theta", "phi", "x", "y", "z"))
POSITIONS = {
    "polar": ([r, theta], [r * cos(theta), r * sin(theta)]),
    "cylindrical": ([r, theta, z], [r * cos(theta), r * sin(theta), z]),
    "spherical": ([r, theta, phi], [r * sin(theta) * cos(phi), r * sin(theta) * sin(phi), r * cos(theta)]),
}
GENERAL = np.array([x * y * z + y**3, x**2 * z - y, x * z**2 + y**2])
AXISYMMETRIC = np.array([x * z**2 - y * z, y * z**2 + x * z, z * (x**2 + y**2)])
RADIAL = np.array([x, y, z]) * (x**2 + y**2 + z**2)


def text_of(system: str, domain: str, conditions: str = "boundary: u = 0", equation: str = "lap(u) = 1") -> str:
    return (
        f"coordinates: {system}\ndomain: {{{domain}}}\nfields: [u]\nequations: {equation}\nconditions: {{{conditions}}}"
    )


@pytest.mark.parametrize(
    ("system", "ranges", "field"),
    [
        ("polar", "theta: [0, 2], r: [1, 2]", np.array([x**2 * y, x * y + y**3])),
        ("cylindrical", "r: [1, 2], theta: [0, 2], z: [0, 1]", GENERAL),
        ("cylindrical", "r: [1, 2], z: [0, 1]", AXISYMMETRIC),
        ("spherical", "r: [1, 2], theta: [1, 2], phi: [0, 2]", GENERAL),
        ("spherical", "r: [1, 2], theta: [1, 2]", AXISYMMETRIC),
        ("spherical", "r: [1, 2]", RADIAL),
    ],
)
def test_the_operators_agree_with_cartesian_ones(system, ranges, field):
    domain = problem_of(text_of(system, ranges), checked=False).domain
    coordinates, position = POSITIONS[system]
    tangents = [sympy.Matrix(position).diff(name) for name in coordinates]
    lengths = {"polar": [1, r], "cylindrical": [1, r, 1], "spherical": [1, r, r * sin(theta)]}[system]
    basis = np.array([list(tangent / length) for tangent, length in zip(tangents, lengths)])
    omitted = {name: pi / 2 for name in coordinates if name not in coordinate_symbols(domain)}

    def physical(value):
        for index in range(np.ndim(value)):
            value = np.moveaxis(np.tensordot(basis, value, (1, index)), 0, index)
        return each(lambda entry: entry.xreplace(dict(zip((x, y, z), position))).xreplace(omitted), value)

    curved, flat = frame_of(domain), Frame([x, y, z][: len(field)], "cartesian")
    scalar, matrix = field @ field, flat.grad(field)
    points = domain.draw(domain.whole, 5, np.random.default_rng(0))
    cases = [("grad", scalar), ("lap", scalar), *((name, field) for name in curved.operators()), ("div", matrix)]
    for name, value in cases:
        ours, truth = getattr(curved, name)(physical(value)), physical(getattr(flat, name)(value))
        assert np.shape(ours) == np.shape(truth)
        found, expected = (values_at(components(each_one), domain, points) for each_one in (ours, truth))
        assert found == pytest.approx(expected, abs=1e-9), name


@pytest.mark.parametrize("condition", ["u_n", "dot(grad(u), normal)"])
def test_the_normal_derivative_is_physical(condition):
    problem = problem_of(text_of("polar", "r: [1, 2], θ: [0, 1]", f"θ = 0: {condition} = 0, rest: u = 0"))
    statement = problem.conditions[0]
    points = problem.domain.scatter(statement.place, 5, np.random.default_rng(0))
    slopes = [sensitivity(statement.residual, probe) for probe in probes(statement.residual)]
    assert values_at(slopes, problem.domain, points).sum(0) == pytest.approx(-1 / points[0])


@pytest.mark.parametrize(
    ("system", "ranges", "faces", "volume"),
    [
        ("polar", "r: [0, 1], phi: [-pi, pi]", 1, np.pi),
        ("polar", "r: [0, 1]", 1, np.pi),
        ("cylindrical", "r: [0, 1], z: [0, 2]", 3, 2 * np.pi),
        ("cylindrical", "'r, z': 'disk((0, 0), 1) & rectangle((0, -1), (1, 1))'", 1, 4 * np.pi / 3),
        ("spherical", "r: [0, 1]", 1, 4 * np.pi / 3),
        ("spherical", "r: [0, 1], θ: [0, pi/2]", 2, 2 * np.pi / 3),
        ("spherical", "r: [0, 1], theta: [0, pi], phi: [0, 2*pi]", 1, 4 * np.pi / 3),
    ],
)
def test_axes_poles_and_full_turns_are_no_boundary(system, ranges, faces, volume):
    domain = problem_of(text_of(system, ranges)).domain
    assert len(domain.boundary()) == faces
    points = domain.draw(domain.whole, 20_000, np.random.default_rng(0))
    mean = values_at([volume_element(domain)], domain, points).mean()
    assert mean * domain.measure(domain.whole) == pytest.approx(volume, rel=5e-3)


@pytest.mark.parametrize(
    ("text", "said"),
    [
        (text_of("cylindrical", "r: [0, 1], z: [0, 1]", equation="div([u, u]) = 0"), "r, theta, z, in that order"),
        (text_of("polar", "r: [0, 1], z: [0, 1]"), "cylindrical"),
        (text_of("polar", "x: [0, 1]"), "`x` is not one of"),
        (text_of("polar", "r: [-1, 1]"), "r < 0"),
        (text_of("polar", "r: [0, 1], theta: [0, 360]"), "radians"),
        (text_of("polar", "r: [1, 2]", "r = 2: u = 0"), "r = 1"),
        (text_of("polar", "'r, theta': 'disk((2, 2), 1)'"), "angle"),
        (text_of("spherical", "r: [0, 1], theta: [0, 2*pi]"), "past a pole"),
        (text_of("spherial", "r: [0, 1]"), "`spherical`"),
    ],
)
def test_a_misuse_is_refused(text, said):
    assert said in str(refusal(text))
