"""Runs commands on either engine, so that one test body serves both."""

import copy
import inspect
import random
import secrets
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import ssnm_sql

ROOT = Path(__file__).parents[2]
SAMPLE = ROOT / "warehouse" / "sample" / "ratings.csv"
NAMES = SAMPLE.with_name("items.csv")
COLUMNS = ("user_id", "item_id", "rating", "timestamp")
# Four users and three items, small enough to calculate by hand.
SMALL = [("u1", "A"), ("u1", "B"), ("u2", "A"), ("u2", "B"), ("u3", "A"), ("u3", "C"), ("u4", "A")]
# The paper's method, which oracle.py implements: scores are sums of similarities, and one user is enough for a pair.
PAPER_OPTIONS = {"scoring": "sum", "min_support": 1}


def generate_ratings(seed, users=30, items=14, density=0.35, values=(1, 2, 3, 4, 5)):
    """Return shuffled (user, item, value, time) rows."""
    generator = random.Random(seed)
    rows = [
        (f"u{user}", f"i{item}", float(generator.choice(values)), 1_700_000_000 + generator.randrange(10_000_000))
        for user in range(users)
        for item in range(items)
        if generator.random() < density * 2 * (item + 2) / (items + 2)
    ]
    generator.shuffle(rows)
    return rows


def assert_rows_equal(actual, expected):
    """Assert that the rows are equal and in order, with a tolerance for floating-point numbers."""
    assert len(actual) == len(expected)
    for row, expected_row in zip(actual, expected, strict=True):
        assert tuple(row) == tuple(
            pytest.approx(v, rel=1e-9, abs=1e-11) if isinstance(v, float) else v for v in expected_row
        )


def run_cli(*arguments, **options):
    """Run ssnm-sql in a subprocess."""
    arguments_with_program = [sys.executable, "-m", "ssnm_sql", *map(str, arguments)]
    return subprocess.run(arguments_with_program, capture_output=True, text=True, check=False, **options)


@dataclass
class RunResult:
    harness: "Harness"
    record: object

    @property
    def counts(self):
        return self.record.counts

    @property
    def similar(self):
        role = self.record.settings["based_on"][:-1]
        return self.harness.fetch_published(
            f"similar_{role}s", f"{role}_id, similar_{role}_id, rank, similarity, support"
        )

    @property
    def scores(self):
        return {(item, other): similarity for item, other, _, similarity, _ in self.similar}

    @property
    def recommendations(self):
        reason = "user" if self.record.settings.get("based_on") == "users" else "item"
        view = "recommendations" if self.record.command == "run" else "fresh_recommendations"
        return self.harness.fetch_published(view, f"user_id, item_id, rank, score, because_{reason}_id")

    def get_items_for(self, user):
        return [item for user_id, item, *_ in self.recommendations if user_id == user]


class Harness:
    def __init__(self, name, session, directory):
        self.name = name
        self.session = session
        self.directory = directory
        self.schema = f"test_{secrets.token_hex(4)}"
        self.defaults = {}
        # Most tests publish unrelated data into one schema.
        self.accept_drop = True

    @property
    def audited(self):
        """The same harness without accept_drop, so a run fails if its comparison with the published run does."""
        audited = copy.copy(self)
        audited.accept_drop = False
        return audited

    def with_options(self, **options):
        """Return a copy that passes `options` to every command that accepts them."""
        harness = copy.copy(self)
        harness.defaults = {**self.defaults, **options}
        return harness

    def create_source(self, rows, columns=COLUMNS):
        """Write a list of `rows` to a Parquet file and return its path. Return any other source unchanged."""
        if not isinstance(rows, list):
            return rows
        path = self.directory / f"rows_{secrets.token_hex(4)}.parquet"
        pq.write_table(pa.table(dict(zip(columns, map(list, zip(*rows, strict=True)), strict=False))), path)
        return path

    def write_file(self, name, content):
        path = self.directory / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    def call_api(self, command, *source, **options):
        # `recommend` takes its scoring from the model, and a config file has its own options.
        accepted_options = (
            ()
            if command == "recommend" or "config" in options
            else inspect.signature(getattr(ssnm_sql, command)).parameters
        )
        defaults = {
            name: value
            for name, value in self.defaults.items()
            if name in accepted_options and name not in options.get("grid", ())
        }
        if self.accept_drop and command in ("run", "predict", "recommend"):
            defaults["accept_drop"] = True
        options = {"session": self.session, "schema": self.schema, **defaults, **options}
        return getattr(ssnm_sql, command)(*map(self.create_source, source), **options)

    def run(self, source, **options):
        return RunResult(self, self.call_api("run", source, **options))

    def recommend(self, source, **options):
        return RunResult(self, self.call_api("recommend", source, **options))

    def run_sql(self, query):
        result = self.session.sql(query) if self.name == "spark" else self.session.execute(query)
        return [tuple(row) for row in (result.collect() if self.name == "spark" else result.fetchall())]

    def fetch_published(self, view, columns):
        return sorted(self.run_sql(f"select {columns} from {self.schema}.{view}"), key=lambda row: (row[0], *row[2:3]))

    def list_tables(self):
        if self.name == "duckdb":
            query = f"select table_name from information_schema.tables where table_schema = '{self.schema}'"
            return {name for (name,) in self.run_sql(query)}
        if not self.session.catalog.databaseExists(self.schema):
            return set()
        return {name for _, name, is_temporary in self.run_sql(f"show tables in {self.schema}") if not is_temporary}
