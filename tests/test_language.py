"""What the text of a problem file means."""

import math

import numpy as np
import pytest
import sympy
from support import problem_of, refusal, write

from pinncli.compiler.compile import compile_problem
from pinncli.problem.model import values_at
from pinncli.problem.nodes import probes
from pinncli.problem.printing import show_statement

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
        ("tan(x + pi/2) + diff(sqrt((x - y)^2), x)", math.tan(X + math.pi / 2) - 1),
        ("integral(1/s, (s, 0, 0)) + x", X),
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


@pytest.mark.parametrize(
    ("laws", "text", "meaning"),
    [
        ("{V(a): a^3}", "V'(2*u) + V''(x)", "12*u^2 + 6*x"),
        ("{V(a): a^2}", "V(V(u))", "u^4"),
        ("{L(w): w_xx + w(0)}", "L(x*u)", "x*u_xx + 2*u_x"),
        ("{D(u): u_x}", "D(v)", "v_x"),
        ("{D(u): 2*rise, rise: u - 1}", "D(v) + D(u) + rise", "2*v + 3*u - 5"),
        ("{F(a): 'integral(a*s, (s, 0, 1))'}", "integral(integral(F(s), (s, 0, x)), (r, 0, 1))", "x^2/4"),
        ("{}", "integral(abs(s - 0.25) + abs(s - 0.5), (s, 1, 0))", "-0.5625"),
        ("{}", "integral([x, u(0)*x^2])[1]", "u(0)/3"),
        ("{}", "third + integral(third, (third, 0, x))", "1/3 + x^2/2"),
    ],
)
def test_a_law_or_an_integral_means_what_it_does_on_paper(laws, text, meaning):
    problem = problem_of(
        "domain: {x: [0, 1]}\nfields: [u, v]\nconstants: {third: integral(x^2)}\n"
        f"definitions: {laws}\nequations:\n- u = {text}\n- u = {meaning}",
        checked=False,
    )
    residuals = [each.residual for each in problem.equations]
    given = {probe: np.full(1, 0.4 + index) for index, probe in enumerate(probes(*residuals))}
    found, meant = values_at(residuals, problem.domain, problem.domain.points({"x": X}), given)
    assert found == pytest.approx(meant, rel=1e-12)


def table_problem(equation, table="f(t): f.csv", rows="t,f\n1,2\n0,1\n0.5,3\n0,1\n"):
    write("f.csv", rows)
    return f"domain: {{t: [0, 1]}}\nfields: [y]\ntables: {{{table}}}\nequations: y = {equation}"


@pytest.mark.parametrize(
    ("text", "value"), [("f", 2.2), ("f(t + 0.5*(1 - t))", 2.7), ("f(t=0.25)", 2), ("f'(t)", 4), ("f_t", 4)]
)
def test_a_table_is_linear_between_rows_in_any_order(text, value):
    problem = problem_of(table_problem(text))
    given = {problem.fields["y"].probe: np.full(1, float(value))}
    found = values_at([problem.equations[0].residual], problem.domain, problem.domain.points({"t": X}), given)
    assert found.item() == pytest.approx(0, abs=1e-12)


@pytest.mark.parametrize(
    ("arguments", "line", "words"),
    [
        (["f(2*t)"], 4, "It runs from 0 to 1"),
        (["f(7)"], 4, "is read at 7"),
        (["f(t=7)"], 4, "is read at 7"),
        (["f([t, t])"], 4, "a scalar is needed"),
        (["f(t, t)"], 4, "given 2 arguments"),
        (["f''(t)"], 4, "kind: cubic"),
        (["f", "f(a): f.csv", "a,f\n0,1\n1,2\n"], 4, "not given its arguments"),
        (["f", "f(t, t): f.csv"], 3, "repeats an argument"),
        (["f", "f(t): f.csv", "t,f\n0,1\n0,2\n1,1\n"], 3, "f.csv has two values at 0"),
        (["f", "f(t): {file: f.csv, kind: cubic}"], 3, "needs 4 values"),
    ],
)
def test_a_table_that_is_misused_is_refused(arguments, line, words):
    error = refusal(table_problem(*arguments))
    assert error.where.line == line
    assert words in str(error)


@pytest.mark.parametrize(
    "text",
    [
        "fields: [u]\nunknowns: {a: 0.5}\nequations: {x < a: u_xx = 1}\n"
        "conditions: {x = 0: u = 0.1, x = a: [u = 0, u_x = 0]}",
        "fields: [u]\nunknowns: [a]\nequations: u_xx = x - a\nconditions: {boundary: u_x = 0}",
        "fields: {p: complex}\nminimize: integral(abs(p_x)^2 - re(p))\nconditions: {boundary: p = 0}",
        "fields: [u]\nminimize: integral(u_x^2 + u^2 - x*u, (x, 0, 1))",
        "fields: [u]\nequations: u_xx = 1 + u*delta(x - 0.5)\nconditions: {boundary: u = 0}",
        "fields: [u]\nregions: {a: x < 0.5, b: x > 0.5}\nconstants: {k: {a: [1, 2], b: [3, 4]}}\n"
        "equations: diff(k[0]*u_x, x) = k[1]\nconditions: {boundary: u = 0}",
    ],
    ids=[
        "steady front",
        "unknown for a level",
        "complex functional",
        "functional with limits",
        "point spring",
        "vector by region",
    ],
)
def test_a_sound_problem_is_accepted(text):
    assert compile_problem(problem_of("domain: {x: [0, 1]}\n" + text)).constraints


def test_a_statement_is_echoed_as_written_where_it_would_show_nodes():
    problem = problem_of("domain: {t: [0, 1]}\nfields: [y]\nequations: caputo(y, t, 0.5) = -y\nconditions: y(0) = 1")
    echoes = [show_statement(each, problem.fields) for each in problem.statements]
    assert echoes == ["caputo(y, t, 0.5) = -y", "-1 + y = 0"]
