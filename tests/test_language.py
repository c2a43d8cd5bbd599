"""What the text of a problem file means."""

import math

import numpy as np
import pytest
import sympy
from support import problem_of

from pinncli.problem.model import values_at

X, Y = 0.3, 0.8


def definitions(*texts, constants="{}"):
    lines = "".join(f"  d{index}: {text}\n" for index, text in enumerate(texts))
    problem = problem_of(
        "domain: {x: [0, 1], y: [0, 1], t: [0, 1]}\nfields: [u, v]\nequations: [u = x, v = y]\n"
        f"constants: {constants}\ndefinitions:\n  U: [u, v]\n{lines}"
    )
    return problem, list(problem.definitions.values())


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("-x^2", -(X**2)),
        ("2^3^2", 512),
        ("2**-x", 2**-X),
        ("1/2/x", 0.5 / X),
        ("010 + 1e-3 + .5", 10.501),
        ("x² − π·y⁻¹", X**2 - math.pi / Y),
        ("sech(x) + asinh(y)", 1 / math.cosh(X) + math.asinh(Y)),
        ("atan2(y, -x)", math.atan2(Y, -X)),
        ("erfc(x)*gamma(y)", math.erfc(X) * math.gamma(Y)),
        ("min(x, y, 0.5) + max(x, y) + abs(x - y) + sign(x - y)", X + Y + (Y - X) - 1),
        ("where(0 < x < 0.5 and y > 0.9, 1, 2) + heaviside(y - x)", 3),
        ("diff(sin(x*y), x, 2)", -(Y**2) * math.sin(X * Y)),
        ("trace(dot([[x, 1], [2, y]], transpose([[1, 0], [3, 1]])))", X + 6 + Y),
        ("exp(1900 - x - 1899)", math.exp(1 - X)),
    ],
)
def test_an_expression_has_its_value_on_paper(text, value):
    problem, expressions = definitions(text)
    found = values_at(expressions, problem.domain, problem.domain.points({"x": X, "y": Y}))
    assert found.item() == pytest.approx(value, rel=1e-12)


@pytest.mark.parametrize(
    ("short", "long"),
    [
        ("u_xxy", "diff(diff(u, y), x, 2)"),
        ("lap(u)", "u_xx + u_yy"),
        ("div(U)", "u_x + v_y"),
        ("curl(U)", "v_x - u_y"),
        ("grad(U)[0, 1]", "u_y"),
        ("div([[u, v], [0, 0]])[0]", "u_x + v_y"),
        ("div(x*grad(u))", "u_x + x*lap(u)"),
        ("u(0, y, t)", "u(x=0)"),
        ("diff(u(t=t/2), t)", "u_t(t=t/2)/2"),
    ],
)
def test_two_ways_to_write_a_derivative_agree(short, long):
    first, second = definitions(short, long)[1]
    assert first != 0
    assert sympy.expand(first - second) == 0


@pytest.mark.parametrize("name", ["E", "I", "S", "N", "gamma", "beta", "lambda", "Re", "n", "on", "ν", "sigma_xx"])
def test_a_declared_name_wins(name):
    assert definitions(f"2*{name}", constants=f"{{{name}: 7}}")[1] == [14]


def test_constants_come_in_any_order_and_survive_the_commas_of_yaml():
    assert definitions("a", constants="{a: b/2, b: max(1, c), c: 6}")[1] == [3]


def test_a_list_of_equations_survives_the_commas_of_yaml():
    problem = problem_of("domain: {x: [1, 2], y: [1, 2]}\nfields: [u, k(x, y)]\nequations: [u = atan2(y, x), k = 0]")
    assert list(problem.fields) == ["u", "k"]
    assert len(problem.equations) == 2


def test_a_vector_equation_is_one_for_each_component():
    assert len(problem_of("domain: {x: [0, 1]}\nfields: [u, v]\nequations: '[u, v] = [x, 1]'").equations) == 2


@pytest.mark.parametrize(
    ("condition", "covered"),
    [
        ("boundary: u = 0", [1, 1, 1, 0]),
        ("x = 0 or x = L: u = 0", [1, 1, 0, 0]),
        ("y = 0 and 0.4 < x < 0.6: u = 0", [0, 0, 1, 0]),
        ("x = 0.5: u = 0", [0, 0, 1, 1]),
        ("x = 0: u = 1\n  rest: u = 0", [0, 1, 1, 0]),
        ("- u(L, y) = 0", [0, 1, 0, 0]),
    ],
)
def test_a_place_covers_its_points(condition, covered):
    text = "domain: {x: [0, L], y: [0, 1]}\nconstants: {L: 2}\nfields: [u]\nequations: lap(u)\nconditions:\n  "
    problem = problem_of(text + condition, checked=False)
    points = problem.domain.points({"x": np.array([0, 2, 0.5, 0.5]), "y": np.array([0.5, 0.5, 0, 0.5])})
    assert problem.domain.covers(problem.conditions[-1].place, points).tolist() == covered
