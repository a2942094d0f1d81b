"""Temporary changes to a SparkSession, which may belong to the caller: settings and job labels."""

from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from typing import Any

from ssnm_sql.engines.spark.error_translation import get_spark_error_types
from ssnm_sql.engines.spark.interrupts import defer_signals
from ssnm_sql.engines.spark.runtime import is_connect_session


@contextmanager
def apply_settings(session: Any, settings: Mapping[str, str]) -> Iterator[None]:
    """Apply those `settings` that the cluster allows to `session`, and restore the previous values afterward."""
    with ExitStack() as restore:
        for key, value in settings.items():
            with defer_signals(), suppress(*get_spark_error_types()):
                previous_value = session.conf.get(key, None)
                session.conf.set(key, value)
                restore.callback(_restore_setting, session, key, previous_value)
        yield


def _restore_setting(session: Any, key: str, value: str | None) -> None:
    with defer_signals(), suppress(*get_spark_error_types()):
        if value is None:
            session.conf.unset(key)
        else:
            session.conf.set(key, value)


@contextmanager
def track_jobs(session: Any, tag: str, description: str) -> Iterator[None]:
    """Show the enclosed jobs of `session` as `description` in the Spark UI, and cancel them by `tag` on a signal."""
    if is_connect_session(session):
        # Spark Connect has no job descriptions, and its tags cannot contain commas.
        connect_tag = f"{tag} {description}".replace(",", "")
        with defer_signals(lambda: session.interruptTag(connect_tag)), ExitStack() as restore:
            session.addTag(connect_tag)
            restore.callback(session.removeTag, connect_tag)
            yield
        return
    context = session.sparkContext
    with defer_signals(lambda: context.cancelJobsWithTag(tag)), ExitStack() as restore:
        for key, value in {"spark.job.description": description, "spark.job.interruptOnCancel": "true"}.items():
            restore.callback(context.setLocalProperty, key, context.getLocalProperty(key))
            context.setLocalProperty(key, value)
        context.addJobTag(tag)
        restore.callback(context.removeJobTag, tag)
        yield
