"""Lets a run save before a signal ends it."""

from __future__ import annotations

import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager


def _stopping_signals() -> list[int]:
    if threading.current_thread() is not threading.main_thread():
        return []
    hangup = getattr(signal, "SIGHUP", None)
    is_wanted = hangup and signal.getsignal(hangup) != signal.SIG_IGN  # nohup asks that it be ignored
    return [signal.SIGINT, signal.SIGTERM, *([hangup] if hangup and is_wanted else [])]


@contextmanager
def caught_signals() -> Iterator[list[int]]:
    """Collect the signals that ask a run to stop. A second Ctrl-C or SIGTERM acts as usual."""
    caught: list[int] = []

    def catch(number: int, _: object) -> None:
        caught.append(number)
        if number in (signal.SIGINT, signal.SIGTERM):  # a terminal that closes hangs up twice
            signal.signal(number, before[number])

    before = {number: signal.signal(number, catch) for number in _stopping_signals()}
    try:
        yield caught
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)
