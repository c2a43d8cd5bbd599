"""Every whole problem in the manual is accepted, and its reference satisfies it."""

import re
from pathlib import Path

import pytest
from support import problem_of, write

from pinncli.compiler.compile import compile_problem
from pinncli.problem.functions import SCALAR_FUNCTIONS
from pinncli.problem.keys import PROBLEM_KEYS
from pinncli.report.slips import misfits

DOCS = Path(__file__).parents[1] / "docs"
LANGUAGE, RECIPES = ((DOCS / name).read_text(encoding="utf-8") for name in ("language.md", "recipes.md"))


def blocks(text, language):
    return re.findall(rf"^```{language}\n(.*?)^```", text, re.DOTALL | re.MULTILINE)


EXAMPLES = [
    pytest.param(section, block, id=section.partition("\n")[0])
    for page in (LANGUAGE, RECIPES)
    for section in re.split(r"^#+ ", page, flags=re.MULTILINE)
    for block in blocks(section, "yaml")
    if page is RECIPES or "fields:" in block
]


@pytest.mark.parametrize(("section", "text"), EXAMPLES)
def test_an_example_is_sound(section, text):
    for name, rows in zip(re.findall(r"`(\w+\.csv)`", section), blocks(section, "csv")):
        write(name, rows)
    problem = problem_of(text)
    compile_problem(problem)
    if problem.reference:
        assert max(misfit for _, misfit in misfits(problem)) < 1e-4


def test_the_reference_names_every_key_and_function():
    names = [*PROBLEM_KEYS, *(name for name in SCALAR_FUNCTIONS if not name.startswith("arc"))]
    assert [name for name in names if not re.search(rf"`{name}[`(]", LANGUAGE)] == []
