"""Retries an operation that fails temporarily, such as one that needs a lock."""

import time
from collections.abc import Callable, Iterable, Iterator
from itertools import repeat, takewhile
from typing import TypeVar

T = TypeVar("T")


def retry_call(
    action: Callable[[], T], *, retry_on: type[Exception] | tuple[type[Exception], ...], delays: Iterable[float]
) -> T:
    """Return the result of `action`, and call it again whenever it raises an exception of type `retry_on`.

    Each retry first sleeps for the next number of seconds in `delays`. The exception propagates when none is left.
    """
    remaining_delays = iter(delays)
    while True:
        try:
            return action()
        except retry_on:
            delay_seconds = next(remaining_delays, None)
            if delay_seconds is None:
                raise
        time.sleep(delay_seconds)


def generate_delays(*, interval_seconds: float, timeout_seconds: float) -> Iterator[float]:
    """Return an iterator that repeats `interval_seconds` until `timeout_seconds` have passed since this call."""
    deadline = time.monotonic() + timeout_seconds
    return takewhile(lambda _: time.monotonic() < deadline, repeat(interval_seconds))
