"""Three sample rows that tests write in many formats, and helpers that read a source into events."""

from contextlib import contextmanager

from ssnm_sql.commands.common import open_validated_workspace
from ssnm_sql.config.commands import RunSettings
from ssnm_sql.config.loading import load_settings
from ssnm_sql.ingest.events import read_events

HEADER = ("userId", "movieId", "rating", "timestamp")
ROWS = [
    ("007", "1.10", "4.5", "1700000000"),
    ("7", "1.1", "3", "1700086400"),
    ("é9", "T", "0.5", "1700172800"),
]
EXPECTED_EVENTS = sorted((user, item, float(value), float(time)) for user, item, value, time in ROWS)
DECIMAL_COMMA_ROWS = [HEADER, *((user, item, value.replace(".", ","), time) for user, item, value, time in ROWS)]


def format_delimited(delimiter=",", rows=(HEADER, *ROWS), end="\n", field_format="{}"):
    """Return `rows` as text, with each field in `field_format`, `delimiter` between fields and `end` after each row."""
    return "".join(delimiter.join(field_format.format(value) for value in row) + end for row in rows)


@contextmanager
def open_events(harness, source, preferred=None, **options):
    """Read `source` under `options`, and yield the workspace, the ingest options and the events."""
    settings = load_settings(
        RunSettings,
        {"input": harness.create_source(source), "session": harness.session, "schema": harness.schema, **options},
    )
    with open_validated_workspace(settings) as workspace:
        events = read_events(
            workspace, settings.ingest, settings.ingest.input, settings.find_option_needing_times(), preferred
        )
        yield workspace, settings.ingest, events


def fetch_events(harness, source, columns="user_id, item_id, value, time", **options):
    """Return `columns` of the usable events of `source`, sorted, and the read statistics by JSON key."""
    with open_events(harness, source, **options) as (workspace, _, events):
        query = f"select {columns} from (\n{workspace.render_query(events.rows)}\n) where value is not null"
        rows = [tuple(row.values()) for row in workspace.engine.fetch_rows(query)]
    return sorted(rows, key=lambda row: [(value is None, value) for value in row]), events.statistics.to_counts()
