"""Generates these fixtures: `write.py duckdb` or `write.py spark`, with commit 1e19fb3 on PYTHONPATH."""

import logging
import shutil
import sys
from contextlib import chdir
from pathlib import Path
from tempfile import TemporaryDirectory

import duckdb
from pyspark.sql import SparkSession
from sqlglot import exp

import ssnm_sql

FIXTURE_DIRECTORY = Path(__file__).resolve().parent
SCHEMA = "format_2"
STORED_RULES = {"items": "items.csv", "items_where": "in_stock = 'true'", "backfill": "popular"}
# Format 2 records these options and does not store their data.
UNSTORED_RULES = {"max_per": "family=1", "exclude": "exclusions.csv"}


class DdlHandler(logging.Handler):
    """Collects the DDL statements that ssnm-sql logs."""

    def __init__(self):
        super().__init__()
        self.statements = []

    def emit(self, record):
        if record.getMessage().startswith(("create", "alter", "begin")):
            self.statements.append(record.getMessage())


def dump_schema(engine, fetch_rows, statements):
    """Yield the logged DDL of each object in SCHEMA, with a table's query replaced by its rows."""
    listing = f"show tables in {SCHEMA}" if engine == "spark" else f"select 0, name from (show tables from {SCHEMA})"
    names = (row[1] for row in fetch_rows(listing))
    for name in sorted(names, key=lambda name: (not name.startswith("ssnm_2"), name)):
        quoted_name = exp.to_identifier(name, quoted=True).sql(engine)
        definitions = [text for text in statements if f".{quoted_name} " in text.partition(" as")[0] + " "]
        if not name.startswith("ssnm_2"):
            yield from definitions
            continue
        columns = dict(row[:2] for row in fetch_rows(f"describe {SCHEMA}.{name}"))
        casts = ", ".join(f"cast({column} as {sql_type}) as {column}" for column, sql_type in columns.items())
        values = ",\n".join(
            f"({', '.join(exp.convert(value).sql(engine) for value in row)})"
            for row in fetch_rows(f"select * from {SCHEMA}.{name}")
        )
        prefix, _, query = definitions[0].partition(" as\n")
        suffix = query[query.index(";\ncomment on") :] if engine == "duckdb" else ";"
        yield f"{prefix} as\nselect {casts} from (values\n{values}\n) as stored({', '.join(columns)}){suffix}"


def write_fixtures(engine):
    """Write <engine>.sql, a schema, and <engine>.zip, one --output directory per file format."""
    if engine == "spark":
        session = SparkSession.builder.master("local[1]").config("spark.ui.enabled", "false").getOrCreate()
    else:
        session = duckdb.connect()

    def fetch_rows(query):
        return session.sql(query).collect() if engine == "spark" else session.sql(query).fetchall()

    logging.getLogger("ssnm_sql.sql").setLevel(logging.DEBUG)
    logging.getLogger("ssnm_sql.sql").addHandler(handler := DdlHandler())
    options = {"session": session, "schema": SCHEMA}
    ssnm_sql.run("orders.csv", **STORED_RULES, **UNSTORED_RULES, **options)
    ssnm_sql.run("orders.csv", **STORED_RULES, **options)
    ssnm_sql.recommend("orders.csv", **options)
    script = "\n\n".join(dump_schema(engine, fetch_rows, handler.statements))
    (FIXTURE_DIRECTORY / f"{engine}.sql").write_text(f"{script}\n")
    for file_format in ("parquet", "csv"):
        ssnm_sql.run("orders.csv", output=f"outputs/{file_format}", format=file_format, **STORED_RULES, **options)
    shutil.make_archive(str(FIXTURE_DIRECTORY / engine), "zip", "outputs")


with TemporaryDirectory() as working_directory, chdir(working_directory):
    for path in FIXTURE_DIRECTORY.glob("*.csv"):
        shutil.copy(path, ".")
    write_fixtures(sys.argv[1])
