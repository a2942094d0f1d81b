"""The argument parser that all Mahout jobs share."""

from argparse import ArgumentParser, ArgumentTypeError, Namespace
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NoReturn

from ssnm_sql.errors import InputError, format_suggestion

CONNECTION_OPTION_NAMES = ("engine", "master", "remote", "metastore", "schema", "warehouse", "spark_log", "config")
JAVA_MAX_INT = 2**31 - 1
INPUT_HELP = "file or directory, or a comma-separated list of them"


class FlagParser(ArgumentParser):
    """A parser for the flags of the Mahout job `job`. It raises InputError instead of exiting."""

    def __init__(self, job: str) -> None:
        super().__init__(prog=f"ssnm-sql mahout {job}", allow_abbrev=False)
        self.job = job
        self.set_defaults(job=job)

    @property
    def known_flags(self) -> list[str]:
        """Every spelling of every declared flag."""
        return [flag for action in self._actions for flag in action.option_strings]

    def add_flag(self, spellings: str, name: str, convert: Callable[[str], Any], default: Any, help_text: str) -> None:
        """Add a flag with space-separated `spellings`, `default` and `help_text`. `convert` parses it into `name`."""
        if default is not None:
            help_text += f" (default: {default!r})"
        self.add_argument(*spellings.split(), dest=name, type=convert, default=default, help=help_text, metavar="X")

    def add_switch(self, spellings: str, name: str, help_text: str) -> None:
        """Declare a flag with space-separated `spellings` and `help_text` that takes no value and sets `name`."""
        self.add_argument(*spellings.split(), dest=name, action="store_true", help=help_text)

    def add_connection_flags(self) -> None:
        """Declare the connection options of `ssnm-sql run`, except those that the job already has."""
        help_text = "same as for `ssnm-sql run`"
        for name in CONNECTION_OPTION_NAMES:
            flag = f"--{name.replace('_', '-')}"
            if flag not in self.known_flags:
                self.add_flag(flag, name, str, None, help_text)
        self.add_argument("--conf", action="append", default=[], metavar="KEY=VALUE", help=help_text)

    def parse_flags(self, arguments: Sequence[str]) -> Namespace:
        """Parse `arguments`. Unknown flags are rejected first, because argparse would read -mxp as `-m xp`."""
        for argument in arguments:
            flag = argument.partition("=")[0]
            is_flag = flag.startswith("-") and flag.lstrip("-")[:1].isalpha()
            if is_flag and flag not in self.known_flags and not flag.startswith("-D"):
                suggestion = format_suggestion(flag, self.known_flags)
                raise InputError(f"{self.job} has no flag {flag}.{suggestion} See `{self.prog} --help`.")
        return self.parse_args(arguments)

    def error(self, message: str) -> NoReturn:
        """Raise argparse's `message` as an InputError."""
        raise InputError(f"{message[0].upper()}{message[1:]}. See `{self.prog} --help`.")


def parse_integer(text: str, min_value: int) -> int:
    """Return `text` as an integer, which must be at least `min_value`."""
    message = f"expected an integer of at least {min_value}, but got {text!r}"
    try:
        value = int(text)
    except ValueError as error:
        raise ArgumentTypeError(message) from error
    if value < min_value:
        raise ArgumentTypeError(message)
    return value


def parse_count(text: str) -> int:
    """Return `text` as a positive integer, capped at JAVA_MAX_INT."""
    return min(parse_integer(text, min_value=1), JAVA_MAX_INT)


def require_flags(values: Mapping[str, object]) -> None:
    """Raise InputError for the first flag in `values` whose value is missing or empty."""
    for flag, value in values.items():
        if not value:
            raise InputError(f"{flag} is required.")
