"""Test data, stored runs and polling for the tests of `export`."""

import os
import time
from collections import defaultdict

import pytest

import ssnm_sql
from support.harness import Harness

# Ids that an export could corrupt by parsing, quoting or escaping them incorrectly.
SPECIAL_IDS = [
    "007",
    "7",
    "1e3",
    'a,"b"',
    "\\N",
    "\\.",
    "back\\",
    "two\r\nlines",
    "t\tb",
    "=1+1",
    "a:b*",
    "é😀",
    "'; --",
]


def build_ids(start, stop):
    """Return a text id for each number in range(`start`, `stop`)."""
    return [f"id{number}" for number in range(start, stop)]


def build_orders(ids):
    """Return (user_id, item_id) rows in which each of `ids` is both a user and an item.

    Each user has four items, and each item has four neighbors with a support of 2.
    """
    return [(user_id, ids[(index + offset) % len(ids)]) for index, user_id in enumerate(ids) for offset in (0, 1, 3, 4)]


def group_lists(rows):
    """Return the (id, score) pairs of each list in rank order, from `rows` that start with (key, id, rank, score)."""
    lists = defaultdict(list)
    for list_key, entry_id, _, score, *_ in sorted(rows, key=lambda row: row[2]):
        lists[list_key].append((entry_id, score))
    return dict(lists)


def parse_entries(json_list):
    """Return the (item_id, score) pairs of `json_list`, a decoded line of JSON Lines or a decoded Redis value."""
    return [(entry["item_id"], entry["score"]) for entry in json_list["items"]]


class StoredRun:
    """A run on `build_orders(ids)` in an output directory, and its lists by result name."""

    def __init__(self, directory, ids, **options):
        self.output_directory = directory / "run"
        source = Harness("duckdb", None, directory).create_source(build_orders(ids))
        record = ssnm_sql.run(source, output=self.output_directory, **options)
        # Under top_n=0, the directory has no recommendations.
        self.lists = {name: group_lists(getattr(record, name).to_polars().rows()) for name in record.outputs}

    def export(self, url, namespace, **options):
        """Export this run to `namespace` of the server at `url`."""
        return ssnm_sql.export(url, namespace=namespace, output=self.output_directory, **options)


def require_program(path, name):
    """Skip the test, or fail it in CI, if the `path` of the program `name` is empty."""
    if not path:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"This test requires {name}.")


def wait_until(predicate, timeout_seconds=30):
    """Poll `predicate` until it is true, and fail after `timeout_seconds`."""
    deadline = time.monotonic() + timeout_seconds
    while not predicate():
        assert time.monotonic() < deadline, f"The predicate was still false after {timeout_seconds} seconds."
        time.sleep(0.05)
