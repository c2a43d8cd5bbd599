"""Solutions against closed forms, and the estimate and the verdict against the truth."""

import numpy as np
import pytest
import torch
from support import DECAY, metrics, pinn, solve, write

CLOSED_FORMS = {
    "logistic": """
        domain: {t: [0, 4]}
        fields: [y]
        equations: y' = y*(1 - y)
        conditions: {t = 0: y = 0.2}
        reference: {y: 1/(1 + 4*exp(-t))}
    """,
    "system": """
        domain: {t: [0, 6]}
        fields: [p, q]
        equations: [p' = -q, q' = p]
        conditions: {t = 0: [p = 1, q = 0]}
        reference: {p: cos(t), q: sin(t)}
    """,
    "beam in SI units": """
        domain: {x: [0, L]}
        fields: [w]
        constants: {E: 2e11, I: 8e-6, q: 1e3, L: 3}
        equations: E*I*w_xxxx = q
        conditions: {x = 0: [w = 0, w_x = 0], x = L: [w_xx = 0, w_xxx = 0]}
        reference: {w: q*x^2*(6*L^2 - 4*L*x + x^2)/(24*E*I)}
    """,
    "small change on a high level": """
        domain: {x: [0, 1e-3], t: [0, 0.01]}
        fields: [T]
        equations: T_t = 1e-5*T_xx
        conditions: {t = 0: T = 300 + 0.01*sin(1e3*pi*x), boundary: T = 300}
        reference: {T: 300 + 0.01*sin(1e3*pi*x)*exp(-10*pi^2*t)}
    """,
    "flux on an edge": """
        domain: {x: [0, 1], y: [0, 1]}
        fields: [u]
        equations: lap(u) = 0
        conditions: {x = 0: u_n = -sin(y), rest: u = exp(x)*sin(y)}
        reference: {u: exp(x)*sin(y)}
    """,
    "periodic advection": """
        domain: {x: [0, 2*pi], t: [0, 1]}
        periodic: [x]
        fields: [u]
        equations: u_t + u_x = 0
        conditions: {t = 0: u = sin(x)}
        reference: {u: sin(x - t)}
    """,
    "travelling front": """
        domain: {x: [-1, 1], t: [0, 1]}
        fields: [u]
        definitions: {front: 0.5 - tanh(5*(x - t/2))}
        equations: u_t + u*u_x = 0.1*u_xx
        conditions: {t = 0: u = front, boundary: u = front}
        reference: {u: front}
    """,
}

NEUMANN = """
domain: {x: [0, 1]}
fields: [u]
equations: u_xx = -pi^2*cos(pi*x) + SOURCE
conditions: {boundary: u_x = 0}
reference: {u: cos(pi*x) + 7}
"""

RESONANT = """
domain: {x: [0, pi]}
fields: [u]
equations: u_xx + u = 0
conditions: {x = 0: u = 1, x = pi: u = -1}
"""


@pytest.mark.parametrize("text", CLOSED_FORMS.values(), ids=CLOSED_FORMS)
def test_the_defaults_converge_and_do_not_flatter(text):
    solved = solve(text)
    assert solved.verdict == "converged"
    for name, error in solved.errors.items():
        assert error < 1e-4
        assert error < max(10 * solved.estimates[name], 1e-10)


def test_a_tight_tolerance_is_met():
    solved = solve(CLOSED_FORMS["logistic"] + "    train: {tolerance: 1e-10}")
    assert solved.verdict == "converged"
    assert solved.errors["y"] < 1e-10


@pytest.mark.parametrize(
    "schedule",
    [
        "[{optimizer: lm, steps: 10}]",
        "[{optimizer: adam, steps: 200, lr: 0.01, decay: cosine}]",
        "[{optimizer: adam, steps: 20}, {optimizer: lbfgs, steps: 30}]",
    ],
)
@pytest.mark.parametrize("activation", ["tanh", "sine", "swish"])
def test_the_estimate_of_a_half_trained_network_is_near_its_error(schedule, activation):
    model = f"model: {{width: 8, depth: 2, activation: {activation}}}"
    solved = solve(f"{DECAY}schedule: {schedule}\n{model}\nsampling: {{interior: 64}}\ntrain: {{tolerance: 1e-9}}")
    assert solved.verdict != "converged"
    assert solved.estimates["y"] == pytest.approx(solved.errors["y"], rel=0.5)
    assert f"2 x 8 {activation}" in str(solved.solution.weights.model)


def test_a_solved_periodic_field_wraps_exactly():
    solved, t = solve(CLOSED_FORMS["periodic advection"]), np.linspace(0, 1, 9)
    np.testing.assert_allclose(solved.at("u", x=0, t=t), solved.at("u", x=2 * np.pi, t=t), rtol=0, atol=1e-11)


def test_a_free_constant_is_normalised_and_the_run_says_so():
    write("p.yaml", NEUMANN.replace("SOURCE", "0"))
    assert "u is fixed only up to a constant" in pinn("train", "config=p.yaml", "output=run").out
    assert metrics("run")["verdict"] == "converged"
    assert metrics("run")["error"]["u"]["max"] < 1e-4


def test_a_solution_that_is_not_unique_is_unreliable_and_exits_3():
    write("p.yaml", RESONANT)
    pinn("train", "config=p.yaml", "output=run", status=3)
    assert metrics("run")["verdict"] == "unreliable"
    assert "not unique" in metrics("run")["reason"]


def test_a_problem_with_no_solution_is_unreliable():
    assert solve(NEUMANN.replace("SOURCE", "10") + "model: {width: 6, depth: 2}", max_turns=60).verdict == "unreliable"


def test_training_never_sees_the_reference():
    honest, misled = solve(DECAY), solve(DECAY.replace("exp(-k*t)", "t"))
    assert honest.estimates == misled.estimates
    assert misled.errors["y"] > 0.5


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA GPU")
class TestCuda:
    @pytest.mark.parametrize("name", ["system", "periodic advection", "travelling front"])
    def test_the_defaults_converge(self, name):
        solved = solve(CLOSED_FORMS[name], device="cuda")
        assert solved.solution.weights.theta.is_cuda
        assert solved.verdict == "converged"
        assert max(solved.errors.values()) < 1e-4

    @pytest.mark.parametrize("optimizer", ["lm", "adam", "lbfgs"])
    def test_a_run_moves_between_devices(self, optimizer):
        write("p.yaml", f"{DECAY}schedule: [{{optimizer: {optimizer}, steps: 200}}]\nmodel: {{width: 8}}")
        for device in ("cuda", "cpu"):
            pinn("train", "config=p.yaml", "output=run", f"device={device}", "train.max_seconds=0", status=None)
        pinn("train", "config=p.yaml", "output=run", "device=cuda", status=None)
        assert (metrics("run")["device"], metrics("run")["steps"]) == ("cuda", 200)
        assert f"{metrics('run')['error']['y']['rel_l2']:.1e}" in pinn("evaluate", "run=run", "device=cpu").out
