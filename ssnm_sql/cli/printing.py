"""Prints labeled lines and tables on standard output."""

import sys
from collections.abc import Iterable
from typing import TypeAlias

from rich.console import Console

from ssnm_sql.display import UNWRAPPED_WIDTH, TableRows, build_table, escape_control_characters

# A label and its text. A label that starts with two spaces gives a detail of the line above it.
Line: TypeAlias = tuple[str, str]

LABEL_WIDTH = 17


def format_percentage(count: float, total: float) -> str:
    """Return `count` as a percentage of `total`, which may be 0."""
    return f"{count / total if total else 0:.1%}"


def print_escaped(text: str) -> None:
    """Print `text` with its control characters escaped."""
    print(escape_control_characters(text))


def print_lines(lines: Iterable[Line]) -> None:
    """Print the labels and texts of `lines` in two columns."""
    for label, text in lines:
        print_escaped(f"{label:<{LABEL_WIDTH}} {text}")


def print_table(rows: TableRows) -> None:
    """Print `rows` as a table, which is wrapped only on a terminal."""
    Console(width=None if sys.stdout.isatty() else UNWRAPPED_WIDTH).print(build_table(rows))
