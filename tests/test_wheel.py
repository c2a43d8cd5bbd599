"""The wheel holds the whole product, and works away from the checkout."""

import os
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest
from support import metrics

ROOT = Path(__file__).parents[1]
PACKAGED = {"pinncli": "pinncli", "configs": "pinncli/configs", "problems": "pinncli/problems"}


def run(*command, **options):
    done = subprocess.run([sys.executable, *command], capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    """Built from a copy, where no earlier build can supply a file that is missing."""
    source = tmp_path_factory.mktemp("source")
    for name in PACKAGED:
        shutil.copytree(ROOT / name, source / name, ignore=shutil.ignore_patterns("__pycache__", ".*"))
    for name in ("pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(ROOT / name, source)
    run("-m", "build", "--wheel", "--no-isolation", cwd=source)
    (built,) = (source / "dist").glob("*.whl")
    return built


def test_the_wheel_holds_every_module_config_and_problem(wheel):
    source = wheel.parents[1]
    expected = {
        f"{package}/{path.relative_to(source / folder).as_posix()}"
        for folder, package in PACKAGED.items()
        for path in (source / folder).rglob("*")
        if path.is_file()
    }
    with zipfile.ZipFile(wheel) as archive:
        held = archive.namelist()
    assert {name for name in held if ".dist-info/" not in name} == expected
    assert any(name.endswith("LICENSE") for name in held)


def test_the_installed_wheel_solves_burgers(wheel, tmp_path):
    site = tmp_path / "site"
    run("-m", "pip", "install", "--no-deps", "--no-index", "--target", site, wheel)
    environment = os.environ | {"PYTHONPATH": str(site)}
    where = "from pinncli.cli import catalogue, hydra_app; print(catalogue.locate('burgers'), hydra_app.CONFIGS)"
    assert run("-c", where, env=environment).count(str(site)) == 2
    run(site / "bin" / "pinn", "train", "config=burgers.yaml", env=environment)
    (found,) = map(metrics, Path("outputs/burgers").iterdir())
    assert found["verdict"] == "converged"
    assert found["error"]["u"]["rel_l2"] < 1e-4
