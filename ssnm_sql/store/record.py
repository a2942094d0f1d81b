"""The run record, which is stored as a table or as run.json."""

import json
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field, fields
from datetime import UTC, date, datetime, timedelta
from pathlib import Path
from typing import Any, Literal

from ssnm_sql.config.options import CommandSettings, Trait, get_values
from ssnm_sql.errors import InputError
from ssnm_sql.ingest.opening import describe_source
from ssnm_sql.redaction import redact_secrets
from ssnm_sql.run_statistics import RunStatistics, Statistics
from ssnm_sql.store.migrations import FORMAT_VERSION, upgrade_record


def format_current_time() -> str:
    """Return the current UTC time in ISO 8601 format."""
    return datetime.now(UTC).isoformat(timespec="seconds")


@dataclass
class RunRecord:
    """The settings, statistics and outcome of one run."""

    run_id: str
    command: str
    status: Literal["succeeded", "failed", "unfinished"] = "unfinished"
    started_at: str = field(default_factory=format_current_time)
    finished_at: str | None = None
    error: str | None = None
    # The run that was published when this one replaced it.
    previous_run_id: str | None = None
    # The run that this one was audited against.
    compared_with: str | None = None
    # By result, the share of that run's top-10 rows that are not in the top 10 of the same list in this run.
    changed: dict[str, float] = field(default_factory=dict)
    # The audit violations that --accept-drop allowed.
    accepted: list[str] = field(default_factory=list)
    # Whether --input was a file of the bundled sample.
    input_is_sample: bool = False
    settings: dict[str, Any] = field(default_factory=dict)
    # The measure's name, parameters and text.
    measure: dict[str, Any] = field(default_factory=dict)
    # The input column of each role.
    columns: dict[str, str] = field(default_factory=dict)
    counts: dict[str, Any] = field(default_factory=dict)
    mean_value: float | None = None
    step_seconds: dict[str, float] = field(default_factory=dict)
    # Each public result's view or path.
    outputs: dict[str, str] = field(default_factory=dict)
    # With --output: the size of each file written, by which a later run recognizes managed files.
    files: dict[str, int] = field(default_factory=dict)
    format_version: int = FORMAT_VERSION

    @property
    def statistics(self) -> RunStatistics:
        """The typed view of `counts`."""
        return RunStatistics.from_counts(self.counts)

    def add_statistics(self, *groups: Statistics) -> None:
        """Add the values of `groups` to `counts`."""
        for group in groups:
            self.counts.update(group.to_counts())

    def to_json(self) -> str:
        """Return the record as indented JSON."""
        return json.dumps(asdict(self), indent=2)

    @classmethod
    def from_json(cls, text: str) -> "RunRecord":
        """Parse `text`, upgrading an older format. Raise ValueError if it is not a run record."""
        stored = json.loads(text)
        if not isinstance(stored, dict) or not {"format_version", "run_id", "command"} <= stored.keys():
            raise ValueError("not a run record")
        if stored["format_version"] > FORMAT_VERSION:
            raise InputError(
                f"Run {stored['run_id']} is stored in format {stored['format_version']}, and this ssnm-sql "
                f"supports formats up to {FORMAT_VERSION}. Upgrade ssnm-sql."
            )
        stored = upgrade_record(stored)
        return cls(**{member.name: stored[member.name] for member in fields(cls) if member.name in stored})


def serialize_settings(settings: CommandSettings) -> dict[str, Any]:
    """Return `settings` as JSON values that `config.loading` can read, with secrets redacted."""
    values = get_values(settings)
    for name, source in get_values(settings, Trait.SOURCE).items():
        if source is not None:
            values[name] = describe_source(source)
    unrecorded = get_values(settings, Trait.UNRECORDED)
    return {name: _serialize_value(value) for name, value in values.items() if name not in unrecorded}


def _serialize_value(value: Any) -> Any:
    if isinstance(value, timedelta):
        return f"{value / timedelta(days=1)}d"
    if isinstance(value, date):
        return value.isoformat()
    if isinstance(value, Mapping):
        return dict(value)
    if isinstance(value, tuple):
        return list(value)
    return redact_secrets(str(value)) if isinstance(value, str | Path) else value
