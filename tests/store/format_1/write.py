"""Generates these fixtures: run this file with commit 3edaee5, which stores format 1, on PYTHONPATH."""

import logging
import shutil
from contextlib import chdir
from pathlib import Path
from tempfile import TemporaryDirectory

import duckdb
from pyspark.sql import SparkSession
from sqlglot import exp

import ssnm_sql

FIXTURE_DIRECTORY = Path(__file__).resolve().parent


class DdlHandler(logging.Handler):
    def __init__(self):
        super().__init__()
        self.messages = []

    def emit(self, record):
        if record.getMessage().startswith(("create", "alter", "begin")):
            self.messages.append(record.getMessage())


def dump_schema(engine, fetch_rows, statements):
    """Yield the logged DDL of each stored object, with a table's query replaced by its rows."""
    listing = "show tables in format_1" if engine == "spark" else "select 0, name from (show tables from format_1)"
    for name in sorted((row[1] for row in fetch_rows(listing)), key=lambda name: (not name.startswith("ssnm_2"), name)):
        quoted_name = exp.to_identifier(name, quoted_name=True).sql(engine)
        definitions = [text for text in statements if f".{quoted_name} " in text.partition(" as")[0] + " "]
        if not name.startswith("ssnm_2"):
            yield from definitions
            continue
        columns = [row[:2] for row in fetch_rows(f"describe format_1.{name}")]
        rows = (
            ", ".join(exp.convert(value).sql(engine) for value in row)
            for row in fetch_rows(f"select * from format_1.{name}")
        )
        casts = ", ".join(f"cast({column} as {sql_type}) as {column}" for column, sql_type in columns)
        values = ",\n".join(f"({row})" for row in rows)
        prefix, _, query = definitions[0].partition(" as\n")
        suffix = query[query.index(";\ncomment on") :] if engine == "duckdb" else ";"
        column_names = ", ".join(column for column, _ in columns)
        yield f"{prefix} as\nselect {casts} from (values\n{values}\n) as stored({column_names}){suffix}"


with TemporaryDirectory() as working_directory, chdir(working_directory):
    shutil.copy(FIXTURE_DIRECTORY / "orders.csv", ".")
    spark = SparkSession.builder.master("local[1]").config("spark.ui.enabled", "false").getOrCreate()
    connection = duckdb.connect()
    readers = {"duckdb": lambda sql: connection.sql(sql).fetchall(), "spark": lambda sql: spark.sql(sql).collect()}
    logging.getLogger("ssnm_sql.sql").setLevel(logging.DEBUG)
    for engine, session in (("duckdb", connection), ("spark", spark)):
        logging.getLogger("ssnm_sql.sql").addHandler(statements := DdlHandler())
        options = {"session": session, "schema": "format_1"}
        for measure in ("jaccard", "cosine"):
            ssnm_sql.run("orders.csv", measure=measure, **options)
        script = "\n\n".join(dump_schema(engine, readers[engine], statements.messages))
        (FIXTURE_DIRECTORY / f"{engine}.sql").write_text(f"{script}\n")
        for file_format in ("parquet", "csv"):
            ssnm_sql.run(
                "orders.csv",
                measure="cosine",
                output=f"directories/{engine}-{file_format}",
                format=file_format,
                **options,
            )
    shutil.make_archive(str(FIXTURE_DIRECTORY / "directories"), "zip", "directories")
