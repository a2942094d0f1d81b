"""Helpers for the tests of Mahout's jobs."""

from ssnm_sql.config.commands import RunSettings
from ssnm_sql.config.loading import load_settings


def format_csv(rows):
    """Return `rows` as comma-separated lines without a header."""
    return "".join(",".join(map(str, row)) + "\n" for row in rows)


def use_test_session(engine, monkeypatch, **run_options):
    """Use `monkeypatch` to run jobs in the session of `engine`, with `run_options` that Mahout has no flags for."""
    connection = {"engine": engine.name, "session": engine.session, "schema": engine.schema}

    def load_test_settings(settings_class, values):
        return load_settings(
            settings_class, values | connection | (run_options if settings_class is RunSettings else {})
        )

    monkeypatch.setattr("ssnm_sql.mahout.settings.load_settings", load_test_settings)
