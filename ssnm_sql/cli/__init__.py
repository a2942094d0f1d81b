"""The entry point of the command line: signal handling, error messages and exit statuses."""

import os
import signal
import sys
import time
from collections.abc import Sequence
from typing import NoReturn

from ssnm_sql.errors import SsnmError
from ssnm_sql.redaction import redact_exceptions, register_secrets, sanitize_text

# Tools such as `timeout` send their signal twice, and the second must not interrupt the cleanup.
SIGNAL_DEBOUNCE_SECONDS = 5


class _InterruptHandler:
    """Raises KeyboardInterrupt for SIGINT and SIGTERM, so that both cancel the work and clean up."""

    first_signal_time: float | None = None

    def __call__(self, _signal_number: int, _frame: object) -> None:
        if self.first_signal_time is None or time.monotonic() - self.first_signal_time > SIGNAL_DEBOUNCE_SECONDS:
            self.first_signal_time = self.first_signal_time or time.monotonic()
            raise KeyboardInterrupt


def _register_argument_secrets(arguments: Sequence[str]) -> None:
    """Register the secrets in `arguments` before parsing, because a parse error quotes the arguments."""
    register_secrets(arguments)
    for flag, key, value in zip(arguments, arguments[1:], arguments[2:], strict=False):
        if flag == "--conf" and "=" not in key and not value.startswith("--"):
            register_secrets(value, key)


@redact_exceptions()
def main(arguments: Sequence[str] | None = None) -> NoReturn:
    """Execute the command line `arguments` (by default, those of the process) and exit with its status."""
    arguments = list(sys.argv[1:] if arguments is None else arguments)
    interrupt_handler = _InterruptHandler()
    previous_handlers = {number: signal.signal(number, interrupt_handler) for number in (signal.SIGINT, signal.SIGTERM)}
    try:
        from ssnm_sql.cli.parser import dispatch_command

        _register_argument_secrets(arguments)
        dispatch_command(arguments)
        sys.stdout.flush()
    except SsnmError as error:
        print(f"Error: {error}", file=sys.stderr)
        sys.exit(error.exit_status)
    except KeyboardInterrupt:
        print("Interrupted. The work was canceled.", file=sys.stderr)
        sys.exit(1)
    except BrokenPipeError:
        # The reader closed the pipe, as `| head` does. Prevent a second error when Python flushes at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except OSError as error:
        print(f"Error: {sanitize_text(str(error))}", file=sys.stderr)
        sys.exit(1)
    finally:
        for number, handler in previous_handlers.items():
            signal.signal(number, handler)
    sys.exit(0)
