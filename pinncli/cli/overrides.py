"""The command line's `key=value` words, quoted for Hydra so that the user need not."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from hydra.core.override_parser.types import Quote, QuotedString

from pinncli.errors import COMMAND_LINE, InputError

_SWEEP_FUNCTION = re.compile(r"(range|choice|interval|glob|sort|shuffle|tag|int|float)\(.*\)")
_PLAIN = re.compile(r"[A-Za-z_][\w./-]*|-?(0|[1-9]\d{0,14})", re.ASCII)
_ESCAPED = re.compile(r"U([0-9a-f]{6})_")


@dataclass(frozen=True)
class Override:
    key: str
    values: tuple[str, ...]  # several in a sweep

    @property
    def root(self) -> str:
        return re.split(r"[./]", self.key)[0]

    @property
    def is_sweep(self) -> bool:
        return len(self.values) > 1 or bool(_SWEEP_FUNCTION.fullmatch(self.values[0]))

    def for_hydra(self, is_group: bool) -> str:
        if self.root == "hydra":
            return f"{self.key}={','.join(self.values)}"
        # Hydra's grammar takes only ASCII names, where a file's keys may be Greek, or places.
        key = re.sub(r"[^A-Za-z0-9_.]", lambda found: f"U{ord(found[0]):06x}_", self.key)
        return f"{'' if is_group else '++'}{key}={','.join(map(_quoted, self.values))}"


def _quoted(value: str) -> str:
    is_word = _PLAIN.fullmatch(value) and value.lower() not in ("true", "false", "null", "inf", "nan")
    return value if is_word or _SWEEP_FUNCTION.fullmatch(value) else QuotedString(value, Quote.single).with_quotes()


def unescaped(plain: Any) -> Any:
    """A config with its keys as the user wrote them."""
    if not isinstance(plain, dict):
        return plain
    return {
        _ESCAPED.sub(lambda found: chr(int(found[1], 16)), str(key)): unescaped(value) for key, value in plain.items()
    }


def _split(text: str) -> tuple[str, ...]:
    """At the commas that no bracket or quote encloses."""
    parts, depth = [""], 0
    for piece in re.findall(r"""(?:^|(?<=,))(?:"[^"]*"|'[^']*')|.""", text, re.DOTALL):
        depth += (piece in "([{") - (piece in ")]}")
        if piece == "," and depth == 0:
            parts.append("")
        else:
            parts[-1] += piece[1:-1] if len(piece) > 1 else piece
    return tuple(parts)


def read_overrides(arguments: Sequence[str]) -> tuple[list[Override], bool]:
    """The overrides, and whether they are a sweep."""
    is_sweep = bool({"-m", "--multirun"} & set(arguments))
    overrides: dict[str, Override] = {}
    for word in arguments:
        if word in ("-m", "--multirun"):
            continue
        key, equals, text = word.lstrip("+").partition("=")
        if not equals or not key or key[0] in "-~" or "" in key.split("."):
            example = f"config={word}" if word.endswith((".yaml", ".yml")) else word.lstrip("-") if equals else "seed=1"
            raise InputError(f"cannot read `{word}`", f"Write key=value, as in `{example}`.", COMMAND_LINE)
        if not key.startswith("hydra") and ("${" in text or text == "???"):
            raise InputError(
                f"`{word}` is an interpolation, which is not read", "Write the value itself.", COMMAND_LINE
            )
        values = _split(text)
        if len(values) > 1 and not is_sweep:
            if key not in ("config", "output", "run", "points", "out", "reference", "title"):
                remedy = "Add -m to sweep over them, or write a decimal with a point."
                raise InputError(f"`{word}` gives several values", remedy, COMMAND_LINE)
            values = (text,)
        overrides[key] = Override(key, values)
    return list(overrides.values()), is_sweep
