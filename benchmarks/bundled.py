"""Train problems one after another, and print a Markdown table of their cost and accuracy.

    python benchmarks/bundled.py                                  every bundled problem
    python benchmarks/bundled.py burgers kdv train.tolerance=1e-6 --seeds 0 1 2
    python benchmarks/bundled.py my_problem.yaml my_folder/

Errors and estimates are relative L2, each for the field where it is largest. A failed run gets its
row like any other, and makes the exit status 1.
"""

import argparse
from pathlib import Path

from running import PROBLEMS, cell, describe_cpu, find_pinn, print_header, print_row, train


def problem_files(target: str) -> list[Path]:
    """The files that a bundled problem's name, a file's path or a folder's path stands for."""
    path = Path(target)
    if path.is_file():
        return [path.absolute()]
    bundled = {file.stem: file for file in sorted(PROBLEMS.glob("*.yaml"))}
    if (name := target.removesuffix(".yaml")) in bundled:
        return [bundled[name]]
    if files := sorted([*path.glob("*.yaml"), *path.glob("*.yml")]):
        return [file.absolute() for file in files]
    raise LookupError(f"{target} is not a file, a folder of YAML files, or one of {', '.join(bundled)}")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("words", nargs="*", metavar="problem|key=value", help="what to train, and overrides for it")
    parser.add_argument("--seeds", nargs="+", type=int, default=[0], metavar="SEED", help="default: 0")
    arguments = parser.parse_intermixed_args()
    overrides = [word for word in arguments.words if "=" in word]
    targets = [word for word in arguments.words if "=" not in word] or [str(PROBLEMS)]
    try:
        files = [file for target in targets for file in problem_files(target)]
    except LookupError as error:
        parser.error(str(error))
    find_pinn()

    print_header("Problem", "Seed", "Verdict", "Steps", "Training (s)", "Command (s)", "Peak (MB)", "Error", "Estimate")
    any_failed = False
    for file in files:
        for seed in arguments.seeds:
            run = train(file, seed, overrides)
            any_failed |= run.failed
            print_row(
                file.stem,
                seed,
                run.verdict,
                cell(run.steps, "d"),
                cell(run.training_seconds, ".1f"),
                cell(run.process.seconds, ".1f"),
                cell(run.process.peak_megabytes, ".0f"),
                cell(run.error, ".1e"),
                cell(run.error_estimate, ".1e"),
            )
    print(f"\nCPU: {describe_cpu()}. Overrides: {' '.join(overrides) or 'none'}.")
    return 1 if any_failed else 0


if __name__ == "__main__":
    raise SystemExit(main())
