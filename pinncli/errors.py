"""The error that bad input raises, and the pieces that its messages share."""

from __future__ import annotations

import difflib
from collections.abc import Iterable
from dataclasses import dataclass


@dataclass(frozen=True)
class Location:
    """A file, or the command line, and a line in it counted from 1."""

    source: str
    line: int | None = None

    def __str__(self) -> str:
        return self.source if self.line is None else f"{self.source}:{self.line}"


COMMAND_LINE = Location("command line")


class InputError(Exception):
    """Something the user can put right. The command prints it without a traceback and exits with status 2."""

    def __init__(self, message: str, remedy: str = "", where: Location | None = None) -> None:
        super().__init__(message, remedy, where)
        self.message, self.remedy, self.where = message, remedy, where

    def __str__(self) -> str:
        head = f"{self.where}: {self.message}" if self.where else self.message
        return f"{head}\n  {self.remedy}" if self.remedy else head


class Misuse(Exception):
    """A fault in an expression, as a message and a remedy. Whoever reads the expression adds where it stands."""


def suggest(name: str, choices: Iterable[str], otherwise: str = "") -> str:
    """A remedy for a name that is none of `choices`: the nearest one, else `otherwise`, else all of them."""
    known = list(choices)
    same_letters = [choice for choice in known if choice.lower() == name.lower()]
    if nearest := same_letters or difflib.get_close_matches(name, known, n=1, cutoff=0.65):
        return f"Did you mean `{nearest[0]}`?"
    return otherwise or f"Choose from: {', '.join(known)}."
