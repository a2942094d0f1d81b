"""Defers SIGINT and SIGTERM while a call to Spark is in progress.

An exception during a py4j call desynchronizes its requests and responses, after which no cleanup can run.
"""

import signal
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

DEFERRED_SIGNALS = (signal.SIGINT, signal.SIGTERM)
# A signal that is repeated after this timeout raises immediately, in case the call never returns.
DEFER_TIMEOUT_SECONDS = 5
CANCEL_INTERVAL_SECONDS = 0.3


@contextmanager
def defer_signals(cancel: Callable[[], object] = lambda: None) -> Iterator[None]:
    """On a signal, call `cancel` repeatedly until the block exits, and only then run the signal's handler."""
    is_main_thread = threading.current_thread() is threading.main_thread()
    original_handlers = {
        number: handler
        for number in DEFERRED_SIGNALS
        if is_main_thread and callable(handler := signal.getsignal(number))
    }
    # The number and the arrival time of each signal.
    received_signals: list[tuple[int, float]] = []
    block_exited = threading.Event()

    def cancel_until_exit() -> None:
        # A statement may start another job after one has been canceled.
        while not block_exited.is_set():
            with suppress(Exception):
                cancel()
            block_exited.wait(CANCEL_INTERVAL_SECONDS)

    cancel_thread = threading.Thread(target=cancel_until_exit, daemon=True)

    def record_signal(number: int, _frame: object) -> None:
        received_signals.append((number, time.monotonic()))
        if len(received_signals) == 1:
            cancel_thread.start()
        elif received_signals[-1][1] - received_signals[0][1] > DEFER_TIMEOUT_SECONDS:
            raise KeyboardInterrupt

    for number in original_handlers:
        signal.signal(number, record_signal)
    try:
        yield
    finally:
        block_exited.set()
        if received_signals:
            cancel_thread.join(DEFER_TIMEOUT_SECONDS)
        for number, handler in original_handlers.items():
            signal.signal(number, handler)
        if received_signals:
            signal.raise_signal(received_signals[0][0])
