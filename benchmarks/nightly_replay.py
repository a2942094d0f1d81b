"""Replays Online Retail as 30 daily runs. Every valid input must be published, and every corrupted one rejected.

Usage: SSNM_SHARED=DIRECTORY python benchmarks/nightly_replay.py [--first-date 2011-06-15] [--corrupt-every 10]
"""

import argparse
import os
import re
import shutil
import sys
from collections import Counter
from collections.abc import Callable, Iterator
from datetime import date, timedelta
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import duckdb

import ssnm_sql

RUN_COUNT = 30
WINDOWS = {"cumulative": None, "90 days": timedelta(days=90)}
# The audits under test check the input, so a small model is sufficient.
SMALL_MODEL_OPTIONS = {"top_k": 10, "top_n": 5, "interaction_cut": 30, "scoring": "sum", "keep_runs": 2}
COLUMNS = "CustomerID, StockCode, Quantity, InvoiceDate"
# Writes the input for a run date into a directory.
InputWriter = Callable[[Path, date], None]


def write_sales(
    directory: Path, run_date: date, columns: str = COLUMNS, condition: str = "true", age_days: int = 0
) -> None:
    """Write `columns` of the sales that meet `condition`, up to `age_days` before `run_date`, into `directory`."""
    shutil.rmtree(directory, ignore_errors=True)
    directory.mkdir()
    end_date = run_date + timedelta(days=1 - age_days)
    for file_index in range(4):
        duckdb.sql(
            f"select {columns} from sales "
            f"where InvoiceDate < '{end_date}' and line // 100 % 4 = {file_index} and {condition}"
        ).write_csv(str(directory / f"part{file_index}.csv"))


def replace_on_last_day(**expressions: str) -> InputWriter:
    """Return a writer that replaces columns with `expressions` in the rows added since the previous run."""

    def write_input(directory: Path, run_date: date) -> None:
        columns = [
            f"if(InvoiceDate >= '{run_date}', {expressions[name]}, {name}::varchar) as {name}"
            if name in expressions
            else name
            for name in COLUMNS.split(", ")
        ]
        write_sales(directory, run_date, columns=", ".join(columns))

    return write_input


def apply_after_writing(modify_directory: Callable[[Path], object]) -> InputWriter:
    """Return a writer that writes the valid input and then calls `modify_directory` on it."""

    def write_input(directory: Path, run_date: date) -> None:
        write_sales(directory, run_date)
        modify_directory(directory)

    return write_input


def create_dangling_link(directory: Path) -> None:
    """Replace one file of `directory` with a symbolic link to a missing file."""
    (directory / "part1.csv").unlink()
    (directory / "part1.csv").symlink_to(directory / "missing")


def create_linked_subdirectory(directory: Path) -> None:
    """Move one file of `directory` into a subdirectory that is a symbolic link."""
    link_target = directory.with_name("link_target")
    link_target.mkdir(exist_ok=True)
    (directory / "part1.csv").replace(link_target / "part1.csv")
    (directory / "linked").symlink_to(link_target)


def create_nested_delta_table(directory: Path) -> None:
    """Replace the files of `directory` with a Delta table in a subdirectory."""
    (directory / "table/_delta_log").mkdir(parents=True)
    (directory / "table/_delta_log/00000000000000000000.json").write_text("{}")
    for path in list(directory.glob("*.csv")):
        duckdb.read_csv(str(path)).write_parquet(str(directory / "table" / f"{path.stem}.parquet"))
        path.unlink()


CORRUPTED_INPUTS: dict[str, InputWriter] = {
    "every second row missing": partial(write_sales, condition="line % 2 = 0"),
    "three values in four empty": partial(
        write_sales, columns=COLUMNS.replace("Quantity", "if(line % 4 = 0, Quantity, null) as Quantity")
    ),
    "item ids from 1 to 1.0": partial(
        write_sales,
        columns=COLUMNS.replace("StockCode", r"regexp_replace(StockCode, '^(\d+)$', '\1.0') as StockCode"),
    ),
    "value column renamed": partial(write_sales, columns=COLUMNS.replace("Quantity", "Quantity as Stueck")),
    "six months stale": partial(write_sales, age_days=182),
    "last day's ids swapped": replace_on_last_day(CustomerID="StockCode", StockCode="CustomerID::bigint::varchar"),
    "last day's item ids padded": replace_on_last_day(StockCode="'00' || StockCode"),
    "last day's item ids prefixed": replace_on_last_day(StockCode="'UK-' || StockCode"),
    "a zero-byte file": apply_after_writing(lambda directory: (directory / "part1.csv").write_bytes(b"")),
    "a dangling link": apply_after_writing(create_dangling_link),
    "a nested Delta table": apply_after_writing(create_nested_delta_table),
}
# These lose no rows, so they may also be published if the run reads as many rows as it does from the valid input.
LOSSLESS_INPUTS: dict[str, InputWriter] = {
    "a linked subdirectory": apply_after_writing(create_linked_subdirectory),
    "MD5SUMS": apply_after_writing(lambda directory: (directory / "MD5SUMS").write_text(f"{'0' * 32}  part0.csv\n")),
    "a partial download": apply_after_writing(
        lambda directory: shutil.copy(directory / "part2.csv", directory / "part2.csv.part")
    ),
}


def try_run(input_directory: Path, warehouse: Path, since: date | None) -> int | str:
    """Run on `input_directory` from `since` into `warehouse`. Return the number of rows read, or why the run failed."""
    previous_run_id = ssnm_sql.runs(warehouse=warehouse).published
    try:
        record = ssnm_sql.run(input_directory, warehouse=warehouse, since=since, **SMALL_MODEL_OPTIONS)
    except ssnm_sql.SsnmError as error:
        if ssnm_sql.runs(warehouse=warehouse).published != previous_run_id:
            raise
        failed_audits = re.search(r"Audits? (.*?) failed", str(error))
        return f"rejected by {failed_audits[1] if failed_audits else 'the reader'}"
    return record.statistics.read.rows_read


def replay_runs(
    directory: Path, first_date: date, window: timedelta | None, corruption_interval: int
) -> Iterator[tuple[str, str, bool]]:
    """Yield the case, the outcome, and whether that is expected, for daily runs in `directory` from `first_date`.

    Each run reads the last `window`, or all rows if that is None. Every `corruption_interval` days, each modified
    input is also run on a copy of the warehouse.
    """
    input_directory, warehouse, warehouse_copy = directory / "sales", directory / "warehouse", directory / "copy"
    for run_number in range(1, RUN_COUNT + 1):
        run_date = first_date + timedelta(days=run_number - 1)
        since = run_date - window if window else None
        outcomes = {}
        if corruption_interval and run_number % corruption_interval == 0:
            for case, write_input in (CORRUPTED_INPUTS | LOSSLESS_INPUTS).items():
                write_input(input_directory, run_date)
                shutil.copytree(warehouse, warehouse_copy, dirs_exist_ok=True)
                outcomes[case] = try_run(input_directory, warehouse_copy, since)
        write_sales(input_directory, run_date)
        valid_outcome = try_run(input_directory, warehouse, since)
        is_published = isinstance(valid_outcome, int)
        yield "valid input", "published" if is_published else valid_outcome, is_published
        for case, outcome in outcomes.items():
            if isinstance(outcome, str):
                yield case, outcome, True
            elif case in LOSSLESS_INPUTS and outcome == valid_outcome:
                yield case, "published the rows of the valid input", True
            else:
                yield case, "published", False


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--first-date", type=date.fromisoformat, default=date(2011, 6, 15))
    parser.add_argument(
        "--corrupt-every",
        dest="corruption_interval",
        type=int,
        default=10,
        help="days between runs on corrupted inputs; 0 disables them",
    )
    parser.add_argument("--window", choices=WINDOWS, action="append", help="default: both")
    arguments = parser.parse_args()
    source = Path(os.environ["SSNM_SHARED"], "data/online-retail/transactions.csv.gz")
    duckdb.execute(
        f"create table sales as select {COLUMNS}, row_number() over () as line from read_csv(?)", [str(source)]
    )
    has_unexpected_outcome = False
    for label in arguments.window or WINDOWS:
        with TemporaryDirectory() as directory:
            outcome_counts = Counter(
                replay_runs(Path(directory), arguments.first_date, WINDOWS[label], arguments.corruption_interval)
            )
        for (case, outcome, is_expected), run_count in outcome_counts.items():
            marker = "" if is_expected else "  UNEXPECTED"
            print(f"{label:<12}{case:<28}{run_count:>3} runs  {outcome}{marker}", flush=True)
            has_unexpected_outcome |= not is_expected
    sys.exit(has_unexpected_outcome)


if __name__ == "__main__":
    main()
