"""Keeps Ctrl-C, or any other signal, from stopping a step between two of its launches."""

from __future__ import annotations

import _signal  # type: ignore[import-not-found]
import signal
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from types import FrameType
from typing import Any

# These are the signals with which terminals, timers and job schedulers stop a program or ask it to save.
_SIGNALS = (
    signal.SIGINT,
    signal.SIGTERM,
    signal.SIGHUP,
    signal.SIGQUIT,
    signal.SIGUSR1,
    signal.SIGUSR2,
    signal.SIGALRM,
    signal.SIGVTALRM,
    signal.SIGPROF,
    signal.SIGXCPU,
)


@contextmanager
def signals_deferred() -> Iterator[None]:
    """Runs Python's signal handlers after the block instead of inside it.

    A second Ctrl-C is not deferred, so that a block that waits for a dead rank can still be left.
    """
    # Python runs handlers on the main thread alone.
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    # The wrappers in `signal` try to make an enum of each handler, which costs a tenth of a small step.
    handlers: dict[int, Any] = {n: handler for n in _SIGNALS if callable(handler := _signal.getsignal(n))}
    pending: dict[int, FrameType | None] = {}
    deferring = True

    def defer(number: int, frame: FrameType | None) -> None:
        if deferring and not (number == signal.SIGINT and number in pending):
            pending[number] = frame
        else:
            pending.pop(number, None)
            handlers[number](number, frame)

    try:
        for number in handlers:
            _signal.signal(number, defer)
        yield
    finally:
        deferring = False
        for number, handler in handlers.items():
            _signal.signal(number, handler)
        if pending:
            # Each handler runs, even if an earlier one raises.
            with ExitStack() as calls:
                for number, frame in reversed(pending.items()):
                    calls.callback(handlers[number], number, frame)
