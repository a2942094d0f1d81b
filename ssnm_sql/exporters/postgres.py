"""Exports to PostgreSQL. One transaction replaces the rows of the existing tables.

DELETE and COPY preserve each table's owner, privileges, dependent objects and publications. Unlike DROP and
TRUNCATE, they take no ACCESS EXCLUSIVE lock, which would block readers on the primary and on its standbys.
"""

import os
import re
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from typing import Any

import psycopg
from psycopg.conninfo import conninfo_to_dict
from psycopg.sql import SQL, Composed, Identifier, Literal

from ssnm_sql.errors import InputError, SsnmError
from ssnm_sql.exporters.dropped_results import check_dropped_results
from ssnm_sql.exporters.postgres_schema import check_replicas, get_column_types, plan_migration, read_tables
from ssnm_sql.exporters.results import ExportedResult
from ssnm_sql.redaction import redact_secrets
from ssnm_sql.retry import generate_delays, retry_call

# These detect a lost connection within about a minute. Parameters of the URL override them.
KEEPALIVE_OPTIONS = {"keepalives_idle": 30, "keepalives_interval": 10, "keepalives_count": 3}
CONNECT_TIMEOUT_SECONDS = 10
# Readers queue behind a pending lock request, so each attempt has a short timeout. It is also below deadlock_timeout.
LOCK_TIMEOUT = "200ms"
ALTER_TIMEOUT_SECONDS = 300
LOCK_ERRORS = (psycopg.errors.LockNotAvailable, psycopg.errors.DeadlockDetected)
# With row_security off, a policy raises an error instead of hiding rows from DELETE.
TRANSACTION_SETTINGS = """
set transaction isolation level read committed;
set local statement_timeout = 0;
set local idle_in_transaction_session_timeout = 0;
set local row_security = off"""


class PostgresExporter:
    """Writes results to the tables of `schema` through `connection`."""

    def __init__(self, connection: psycopg.Connection[Any], schema: str) -> None:
        self.connection = connection
        self.schema = schema

    def write_results(self, results: Sequence[ExportedResult], *, accept_drop: bool) -> dict[str, str]:
        """Replace the previous export with `results`, and return the table of each result by name.

        `accept_drop` allows the export to empty a table, or to change the type of a column.
        """
        workspace = results[0].workspace
        self._begin_transaction()
        tables = read_tables(self.connection, self.schema, results)
        check_dropped_results(lambda name: name in tables and self._has_rows(name), results, accept_drop=accept_drop)
        migration = plan_migration(self.schema, tables, results)
        for statement in migration.create_tables:
            self.connection.execute(statement)
        check_replicas(self.connection, self.schema, migration)
        if migration.type_mismatches and not accept_drop:
            raise InputError(
                f"{' '.join(migration.type_mismatches)} Nothing was exported. Pass --accept-drop to change the "
                "column types, which blocks readers until that export ends."
            )
        if migration.add_columns:
            # A separate transaction releases the ACCESS EXCLUSIVE lock before the rows are loaded.
            self.connection.rollback()
            self._begin_transaction()
            self._alter_tables(migration.add_columns)
            self.connection.commit()
            return self.write_results(results, accept_drop=accept_drop)

        with workspace.track_step("old rows"):
            for name, table in tables.items():
                if table.should_disable_truncation:
                    # VACUUM truncates a table under an ACCESS EXCLUSIVE lock, which standbys replay.
                    self._execute_statement("alter table {} set (vacuum_truncate = false)", self._qualify_name(name))
                self._execute_statement("delete from {}", self._qualify_name(name))
        if migration.change_types:
            self._alter_tables(migration.change_types)
        for result in results:
            with workspace.track_step(result.name):
                self._copy_rows(result)
        with workspace.track_step("switch"):
            self.connection.commit()
        return {result.name: f"{self.schema}.{result.name}" for result in results}

    def _qualify_name(self, name: str) -> Identifier:
        return Identifier(self.schema, name)

    def _execute_statement(self, statement: Any, *parts: Any) -> psycopg.Cursor[Any]:
        return self.connection.execute(SQL(statement).format(*parts))

    def _begin_transaction(self) -> None:
        """Wait for any other export to the schema, and create the schema if it is missing."""
        self.connection.execute(TRANSACTION_SETTINGS)
        self.connection.execute("select pg_advisory_xact_lock(hashtext(%s))", [f"ssnm-sql {self.schema}"])
        # CREATE SCHEMA IF NOT EXISTS would require CREATE on the database even if the schema exists.
        if not self.connection.execute("select from pg_namespace where nspname = %s", [self.schema]).rowcount:
            self._execute_statement("create schema {}", Identifier(self.schema))

    def _has_rows(self, name: str) -> bool:
        return bool(self._execute_statement("select from {} limit 1", self._qualify_name(name)).rowcount)

    def _copy_rows(self, result: ExportedResult) -> None:
        table = self._qualify_name(result.name)
        columns = SQL(", ").join(map(Identifier, get_column_types(result)))
        with self.connection.cursor().copy(SQL("copy {} ({}) from stdin (format csv)").format(table, columns)) as copy:
            for batch in result.stream_batches(result.build_csv_lists()):
                csv_text = "".join(content for content, _ in batch)
                _reject_nul(csv_text, result.name)
                copy.write(csv_text)
        self._execute_statement("analyze {}", table)

    def _alter_tables(self, statements: Sequence[Composed]) -> None:
        """Execute `statements`, retrying while another transaction holds a lock on one of their tables."""
        self._execute_statement("set local lock_timeout = {}", Literal(LOCK_TIMEOUT))

        def execute_in_savepoint() -> None:
            with self.connection.transaction():
                self.connection.execute(SQL("; ").join(statements))

        delays = generate_delays(interval_seconds=1, timeout_seconds=ALTER_TIMEOUT_SECONDS)
        try:
            retry_call(execute_in_savepoint, retry_on=LOCK_ERRORS, delays=delays)
        except LOCK_ERRORS as error:
            raise SsnmError(
                f"ALTER TABLE in schema {self.schema} timed out after {ALTER_TIMEOUT_SECONDS} seconds, because another "
                "transaction holds a lock. Find it in pg_stat_activity, end it, and export again."
            ) from error
        self._execute_statement("set local lock_timeout to default")


def _reject_nul(csv_text: str, result_name: str) -> None:
    """Raise InputError, naming the value, if a quoted field of `csv_text` contains U+0000."""
    if "\0" in csv_text:
        quoted_fields = re.findall(r'"((?:[^"]|"")*)"', csv_text)
        value = next(field for field in quoted_fields if "\0" in field).replace('""', '"')
        raise InputError(
            f"The value {value!r} in {result_name} contains a NUL character, which PostgreSQL cannot store. "
            "Nothing was exported. Fix or filter that value in the input, and rerun `ssnm-sql run`."
        )


def _parse_url(url: str) -> dict[str, Any]:
    """Return the libpq parameters of `url`.

    libpq's error message is suppressed, because it quotes the invalid text, which may be part of the password.
    """
    try:
        # SQLAlchemy's URLs name a driver after the scheme, as in postgresql+psycopg://.
        options = conninfo_to_dict(re.sub(r"^(\w+)\+\w+:", r"\1:", url))
    except psycopg.Error as error:
        parameter = re.search(r'invalid URI query parameter: "(\w+)"', str(error))
        if parameter and "@" not in url.partition("?")[2]:
            raise InputError(f"The parameter '{parameter[1]}' in --to is not a libpq parameter. Remove it.") from None
    else:
        # An @ in these parameters means that an unencoded password was split at the wrong character.
        if not any("@" in str(options.get(part)) for part in ("host", "port", "dbname")):
            return options
    raise InputError("--to is not a valid PostgreSQL URL. Percent-encode characters such as %, @ and / in a password.")


@contextmanager
def open_exporter(url: str, schema: str) -> Iterator[PostgresExporter]:
    """Connect to the server at `url`, and yield an exporter to `schema`. Driver errors are raised as SsnmError."""
    timeout = os.environ.get("PGCONNECT_TIMEOUT", CONNECT_TIMEOUT_SECONDS)
    options: dict[str, Any] = {
        **KEEPALIVE_OPTIONS,
        "connect_timeout": timeout,
        **_parse_url(url),
        "client_encoding": "utf8",
    }
    try:
        # Closing the connection rolls back an uncommitted transaction.
        with closing(psycopg.connect(**options)) as connection:
            yield PostgresExporter(connection, schema)
    except psycopg.Error as error:
        reason = error.diag.message_primary or str(error).partition("\n")[0]
        raise SsnmError(
            f"Cannot export to {redact_secrets(url)}: {reason.rstrip('.')}. No list was partially replaced. "
            "Check the server, the URL and the credentials (PGPASSWORD), and export again."
        ) from error
