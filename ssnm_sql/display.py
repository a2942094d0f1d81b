"""Formats rows as a table, in text for the command line and the Python console, and in HTML for notebooks."""

import re
from collections.abc import Mapping, Sequence
from io import StringIO
from typing import Any, TypeAlias

from markupsafe import Markup
from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from ssnm_sql.redaction import sanitize_text

TableRows: TypeAlias = Sequence[Mapping[str, Any]]

# A width at which rows are not wrapped in practice.
UNWRAPPED_WIDTH = 1000


def escape_control_characters(value: Any) -> str:
    """Return `value` as text with escape sequences for its control characters, which must not reach a terminal."""
    return re.sub(r"[\x00-\x1f\x7f-\x9f]", lambda match: repr(match[0])[1:-1], str(value))


def build_table(rows: TableRows) -> Table:
    """Return `rows` as a rich table, with numbers aligned to the right."""
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    column_names = _list_column_names(rows)
    for name in column_names:
        is_numeric = any(_is_quantity(name, row.get(name)) for row in rows)
        table.add_column(
            Text(name),
            justify="right" if is_numeric else "left",
            overflow="fold",
            no_wrap=is_numeric or name == "run_id",
        )
    for row in rows:
        table.add_row(*(Text(_format_value(name, row.get(name))) for name in column_names))
    return table


def format_text_table(caption: str, rows: TableRows) -> str:
    """Return `caption` and a table of `rows` as plain text."""
    if not rows:
        return caption
    buffer = StringIO()
    Console(file=buffer, width=UNWRAPPED_WIDTH, color_system=None, force_jupyter=False).print(build_table(rows))
    return "\n".join([caption, *(sanitize_text(line.rstrip()) for line in buffer.getvalue().splitlines())])


def format_html_table(caption: str, rows: TableRows) -> str:
    """Return `caption` and a table of `rows` as escaped HTML."""
    column_names = _list_column_names(rows)
    html_rows = [_format_html_row("th", column_names)] if rows else []
    for row in rows:
        html_rows.append(_format_html_row("td", [_format_value(name, row.get(name)) for name in column_names]))
    # The classes stop a notebook from rendering $...$ in an id as mathematics.
    template = Markup('<div class="tex2jax_ignore mathjax_ignore"><p>{}</p><table>{}</table></div>')
    return str(template.format(caption, Markup().join(html_rows)))


def _format_html_row(tag: str, values: Sequence[str]) -> Markup:
    elements = (Markup("<{0}>{1}</{0}>").format(tag, sanitize_text(value)) for value in values)
    return Markup("<tr>{}</tr>").format(Markup().join(elements))


def _list_column_names(rows: TableRows) -> list[str]:
    return list(dict.fromkeys(name for row in rows for name in row))


def _is_quantity(column_name: str, value: Any) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool) and not column_name.endswith("_id")


def _format_value(column_name: str, value: Any) -> str:
    if value is None:
        return ""
    if not _is_quantity(column_name, value):
        return escape_control_characters(value)
    if isinstance(value, int):
        return f"{value:,}"
    if column_name == "seconds":
        return f"{value:.1f}"
    return f"{value:.3g}" if 0 < abs(value) < 0.001 else f"{value:.4f}"
