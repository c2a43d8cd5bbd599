"""Train DeepXDE 1.15 on the bundled Burgers problem, with the settings of DeepXDE's own demo.

    .venv-deepxde/bin/python benchmarks/deepxde_burgers.py SEED

Standard output gets one JSON line: the seconds of training, and the relative L2 error of the final
network. DeepXDE's log goes to standard error.
"""

import argparse
import contextlib
import json
import os
import sys
import time
from pathlib import Path

import numpy as np
import torch

# Read on import. Without it DeepXDE picks a backend, and writes its choice to the home folder.
os.environ["DDE_BACKEND"] = "pytorch"

import deepxde as dde

REFERENCE = Path(__file__).resolve().parent.parent / "problems" / "data" / "burgers.npz"
VISCOSITY = 0.01 / np.pi
END_TIME = 0.99
ADAM_STEPS = 15_000


def residual(points: torch.Tensor, u: torch.Tensor) -> torch.Tensor:
    u_x, u_t = (dde.grad.jacobian(u, points, j=axis) for axis in (0, 1))
    u_xx = dde.grad.hessian(u, points, i=0, j=0)
    return u_t + u * u_x - VISCOSITY * u_xx


def build_model() -> dde.Model:
    domain = dde.geometry.GeometryXTime(dde.geometry.Interval(-1, 1), dde.geometry.TimeDomain(0, END_TIME))
    conditions = [
        dde.icbc.DirichletBC(domain, lambda points: 0, lambda point, at_wall: at_wall),
        dde.icbc.IC(domain, lambda points: -np.sin(np.pi * points[:, :1]), lambda point, at_start: at_start),
    ]
    problem = dde.data.TimePDE(domain, residual, conditions, num_domain=2540, num_boundary=80, num_initial=160)
    return dde.Model(problem, dde.nn.FNN([2, 20, 20, 20, 1], "tanh", "Glorot normal"))


def train(model: dde.Model) -> float:
    """Run Adam and then L-BFGS, and return the seconds they took."""
    # The first optimizer makes torch import more of itself, which is start-up rather than training.
    model.compile("adam", lr=1e-3)
    started = time.perf_counter()
    model.train(iterations=ADAM_STEPS)
    model.compile("L-BFGS")
    model.train()
    return time.perf_counter() - started


def relative_error(model: dde.Model) -> float:
    with np.load(REFERENCE) as reference:
        trained_times = reference["t"] <= END_TIME + 1e-12
        x, t = np.meshgrid(reference["x"], reference["t"][trained_times], indexing="ij")
        truth = reference["u"][:, trained_times].ravel()
    prediction = model.predict(np.column_stack([x.ravel(), t.ravel()])).ravel()
    return float(np.linalg.norm(prediction - truth) / np.linalg.norm(truth))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("seed", type=int)
    seed = parser.parse_args().seed
    with contextlib.redirect_stdout(sys.stderr):
        dde.config.set_random_seed(seed)
        model = build_model()
        seconds = train(model)
        error = relative_error(model)
    result = {
        "seed": seed,
        "steps": int(model.train_state.step),
        "seconds": seconds,
        "rel_l2": error,
        "deepxde": dde.__version__,
        "torch": torch.__version__,
    }
    print(json.dumps(result))


if __name__ == "__main__":
    main()
