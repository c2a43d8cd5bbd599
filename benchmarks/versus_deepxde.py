"""Time pinn against DeepXDE on Burgers, to the accuracy that DeepXDE reaches.

    python benchmarks/versus_deepxde.py [--python PATH]

DeepXDE runs first, once for each seed, with its demo's settings. pinn is then asked for the median
of DeepXDE's final errors. One run goes at a time, and the machine should be otherwise idle.

Both are scored against the bundled reference: DeepXDE up to t = 0.99, where its demo ends, and pinn
up to t = 1. A pinn run that ends above the target is a miss: it counts as endless in the median,
and makes the exit status 1.
"""

import argparse
import json
import math
import shutil
import statistics
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

from running import PROBLEMS, ROOT, Run, cell, describe_cpu, find_pinn, measure, print_header, print_row, train

SEEDS = (0, 1, 2)
DEEPXDE_SCRIPT = Path(__file__).resolve().with_name("deepxde_burgers.py")
DEEPXDE_ENVIRONMENT = ROOT / ".venv-deepxde"
DEEPXDE_REQUIREMENTS = ("deepxde==1.15.0", "torch==2.13.0")


@dataclass(frozen=True)
class DeepXDERun:
    training_seconds: float
    command_seconds: float
    error: float
    versions: str


def install_deepxde() -> Path:
    """Give DeepXDE an environment of its own, and return its interpreter."""
    python = DEEPXDE_ENVIRONMENT / "bin" / "python"
    try:
        if not python.exists():
            subprocess.run([sys.executable, "-m", "venv", DEEPXDE_ENVIRONMENT], check=True)
        # Run every time: it is quick once satisfied, and it completes an install that was cut short.
        subprocess.run([python, "-m", "pip", "install", "-q", *DEEPXDE_REQUIREMENTS], stdout=sys.stderr, check=True)
    except subprocess.CalledProcessError:
        raise SystemExit(f"Could not install DeepXDE in {DEEPXDE_ENVIRONMENT}; --python can name another") from None
    return python


def train_deepxde(python: str | Path, seed: int) -> DeepXDERun:
    label = f"DeepXDE, seed {seed}"
    print(f"Running {label}", file=sys.stderr)
    process = measure([python, DEEPXDE_SCRIPT, str(seed)])
    if process.status != 0:
        process.show_failure(label)
        raise SystemExit(1)
    result = json.loads(process.stdout.splitlines()[-1])
    # A diverged run has to sort last for the median to mean anything, and NaN does not sort.
    error = math.inf if math.isnan(result["rel_l2"]) else result["rel_l2"]
    versions = f"DeepXDE {result['deepxde']} on torch {result['torch']}"
    return DeepXDERun(result["seconds"], process.seconds, error, versions)


def reached(run: Run, target: float) -> bool:
    return run.error is not None and run.error <= target


def print_ratio(clock: str, deepxde_seconds: list[float], pinn_seconds: list[float]) -> None:
    theirs, ours = statistics.median(deepxde_seconds), statistics.median(pinn_seconds)
    if math.isinf(ours):
        print(f"- {clock}: no ratio, as the median pinn run missed the target")
    else:
        print(f"- {clock}: medians of {theirs:.1f} s for DeepXDE and {ours:.1f} s for pinn, ratio {theirs / ours:.1f}")


def print_comparison(deepxde_runs: list[DeepXDERun], pinn_runs: list[Run], target: float) -> None:
    print_header("Solver", "Seed", "Training (s)", "Command (s)", "Error", "Target")
    for seed, peer in zip(SEEDS, deepxde_runs):
        print_row(
            "DeepXDE", seed, f"{peer.training_seconds:.1f}", f"{peer.command_seconds:.1f}", f"{peer.error:.2e}", ""
        )
    for seed, run in zip(SEEDS, pinn_runs):
        outcome = "met" if reached(run, target) else f"**miss**: {run.verdict}" if run.failed else "**miss**"
        times = cell(run.training_seconds, ".1f"), cell(run.process.seconds, ".1f")
        print_row("pinn", seed, *times, cell(run.error, ".2e"), outcome)

    print(f"\n- CPU: {describe_cpu()}")
    print(f"- Target: relative L2 error {target:.2e}, the median of {deepxde_runs[0].versions}")
    print_ratio(
        "Training",
        [peer.training_seconds for peer in deepxde_runs],
        [run.metrics["seconds"] if reached(run, target) else math.inf for run in pinn_runs],
    )
    print_ratio(
        "Whole command",
        [peer.command_seconds for peer in deepxde_runs],
        [run.process.seconds if reached(run, target) else math.inf for run in pinn_runs],
    )


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument(
        "--python",
        metavar="PATH",
        help=f"a Python that has DeepXDE (default: install it in {DEEPXDE_ENVIRONMENT.name})",
    )
    python = parser.parse_args().python
    if python is not None and shutil.which(python) is None:
        parser.error(f"{python} is not an executable")
    # Checked now rather than after the minutes that DeepXDE takes.
    find_pinn()
    python = python or install_deepxde()

    deepxde_runs = [train_deepxde(python, seed) for seed in SEEDS]
    target = statistics.median(peer.error for peer in deepxde_runs)
    if math.isinf(target):
        raise SystemExit("DeepXDE diverged on most seeds, so there is no accuracy to match")
    # Run from the bundled folder, so that a burgers.yaml in the caller's cannot stand in for it.
    pinn_runs = [train("burgers.yaml", seed, [f"train.tolerance={target}"], cwd=PROBLEMS) for seed in SEEDS]
    print_comparison(deepxde_runs, pinn_runs, target)
    return 0 if all(reached(run, target) for run in pinn_runs) else 1


if __name__ == "__main__":
    raise SystemExit(main())
