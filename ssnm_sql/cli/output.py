"""Prints a command's result on standard output, as text or as JSON."""

import json
import sys
from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, fields, is_dataclass
from io import TextIOWrapper
from textwrap import shorten
from typing import TYPE_CHECKING, Any

from ssnm_sql.cli.evaluation_output import print_estimate, print_evaluation, print_tuning
from ssnm_sql.cli.printing import print_escaped, print_lines, print_table
from ssnm_sql.cli.summary import format_run_lines
from ssnm_sql.display import escape_control_characters
from ssnm_sql.redaction import sanitize_text
from ssnm_sql.run_statistics import SimilarityStatistics

if TYPE_CHECKING:
    from ssnm_sql.commands.export import Export
    from ssnm_sql.commands.measures import MeasureCheck, MeasureInfo
    from ssnm_sql.commands.runs import Runs
    from ssnm_sql.commands.show import PublishedList
    from ssnm_sql.store.record import RunRecord

# These limits apply only to text output.
MAX_REASONS = 8
MAX_ERROR_LENGTH = 200


def print_result(command_name: str, result: Any, *, as_json: bool) -> None:
    """Print the `result` of the command `command_name`, as JSON if `as_json` is set."""
    if isinstance(sys.stdout, TextIOWrapper):
        # An id or a name may not be representable in the terminal's encoding.
        sys.stdout.reconfigure(errors="backslashreplace")
    if as_json:
        print(json.dumps(result, indent=2, default=_serialize_value))
    else:
        PRINTERS[command_name](result)


def _serialize_value(value: Any) -> Any:
    if not is_dataclass(value) or isinstance(value, type):
        return str(value)
    serialized = asdict(value)
    for field in fields(value):
        if field.metadata.get("flatten"):
            serialized = serialized.pop(field.name) | serialized
    return serialized


def _print_script(statements: Sequence[str]) -> None:
    print("-- This script does not validate its input or audit its results. `ssnm-sql run` does both.\n")
    for statement in statements:
        # A file gets the exact SQL. A terminal must not get the control characters in its literals.
        if sys.stdout.isatty():
            statement = "\n".join(map(escape_control_characters, statement.split("\n")))
        print(f"{statement};\n")


def _print_summary(record: "RunRecord") -> None:
    print_lines(format_run_lines(record))


def _print_published_list(published_list: "PublishedList") -> None:
    heading = "Similar to item" if published_list.table == "similar_items" else "Recommended to user"
    name_suffix = f": {published_list.name}" if published_list.name else ""
    print_escaped(f"{heading} {published_list.id}{name_suffix}")
    if published_list.names_id_column not in (None, "item_id", "1"):
        print_escaped(f"Names are matched on column '{published_list.names_id_column}' (--items-id-col)")
    key_column, *other_columns = published_list.rows[0]
    ordered_columns = dict.fromkeys(("rank", "similar_item_id", "item_id", "name", *other_columns))
    columns = [name for name in ordered_columns if name in other_columns and name not in (key_column, "run_id", "why")]
    print_table([{name: row[name] for name in columns} for row in published_list.rows])
    for row in published_list.rows:
        if reasons := row.get("why"):
            print()
            print_escaped(f"{row['rank']}. {row.get('name') or row['item_id']}")
            _print_reasons(reasons)


def _print_reasons(reasons: Sequence[Mapping[str, Any]]) -> None:
    for reason in reasons[:MAX_REASONS]:
        source = reason.get("because_name") or reason["because_item_id"] or "overall popularity"
        print_escaped(f"{reason['share'] or 0:7.0%}  {source}")
    if omitted_reasons := reasons[MAX_REASONS:]:
        omitted_share = sum(reason["share"] or 0 for reason in omitted_reasons)
        print(f"{omitted_share:7.0%}  {len(omitted_reasons):,} more")


def _print_export(export: "Export") -> None:
    print(f"Exported run {export.run_id}.")
    for name, location in export.outputs.items():
        print(sanitize_text(f"{export.rows[name]:>13,} rows in {location}"))


def _print_runs(stored_runs: "Runs") -> None:
    if not stored_runs.runs:
        print("No runs are stored in this schema.")
        return
    rows = []
    for run in stored_runs.runs:
        similarity, recommendations = run.statistics.similarity, run.statistics.recommendations
        rows.append(
            {
                "run_id": run.run_id,
                "status": "published" if run.run_id in stored_runs.published.values() else run.status,
                "command": run.command,
                "measure": run.measure.get("name"),
                "items": similarity.items_with_neighbors if similarity else None,
                "users": recommendations.users_covered if recommendations else None,
            }
        )
    print_table(rows)
    for run in stored_runs.runs:
        if run.error:
            print_escaped(f"{run.run_id}: {shorten(run.error, MAX_ERROR_LENGTH, placeholder=' ...')}")


def _print_rollback(record: "RunRecord") -> None:
    print(f"Run {record.run_id} is published again: {', '.join(record.outputs.values())}")


def _format_parameters(parameters: Mapping[str, float]) -> str:
    return " ".join(f"{name}={value:g}" for name, value in parameters.items())


def _print_measures(measures: Sequence["MeasureInfo"]) -> None:
    print_table(
        [
            {
                "measure": measure.name,
                "parameters": _format_parameters(measure.parameters),
                "description": f"Invalid: {measure.error}" if measure.error else measure.description,
            }
            for measure in measures
        ]
    )


def _print_measure_check(check: "MeasureCheck") -> None:
    undefined_count = SimilarityStatistics.from_counts(check.counts).undefined_scores
    print_lines(
        [
            ("Measure", f"{check.measure.name} is valid. {check.measure.description}"),
            ("Parameters", _format_parameters(check.measure.parameters) or "none"),
            ("Uses values", "yes" if check.uses_values else "no, only whether an interaction exists"),
            ("Sample", f"{check.counts['pairs_scored']:,} pairs, {undefined_count:,} undefined"),
            ("Upper bound", "holds on the sample" if check.has_upper_bound else "none"),
            *(("Warning", warning) for warning in check.warnings),
        ]
    )
    if check.preview:
        print(f"\nSimilar to {check.preview_item}")
        print_table(check.preview)


# By command name.
PRINTERS: Mapping[str, Callable[[Any], None]] = {
    "run": _print_summary,
    "recommend": _print_summary,
    "predict": _print_summary,
    "render": _print_script,
    "show": _print_published_list,
    "export": _print_export,
    "runs": _print_runs,
    "rollback": _print_rollback,
    "estimate": print_estimate,
    "evaluate": print_evaluation,
    "tune": print_tuning,
    "measures": _print_measures,
    "check_measure": _print_measure_check,
}
