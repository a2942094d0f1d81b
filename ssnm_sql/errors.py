"""The errors that users see. Each message names the cause and, if there is one, the remedy."""

from collections.abc import Iterable
from difflib import get_close_matches

from ssnm_sql.redaction import redact_secrets, sanitize_text

MIN_SUGGESTION_SIMILARITY = 0.55


class SsnmError(Exception):
    """The base class of every error that ssnm-sql raises deliberately. Secrets in `message` are redacted."""

    exit_status = 1

    def __init__(self, message: str = "") -> None:
        super().__init__(sanitize_text(message))


class InputError(SsnmError):
    """An option or the input data is invalid."""

    exit_status = 2


class AuditError(SsnmError):
    """A result failed an audit and was not published."""


class EngineError(SsnmError):
    """The statement `sql` failed for `reason`. `step` names the step that ran it, if any."""

    def __init__(self, reason: str, sql: str = "") -> None:
        super().__init__(reason)
        self.reason = sanitize_text(reason)
        self.sql = redact_secrets(sql)
        self.step: str | None = None

    def __str__(self) -> str:
        return f"Step '{self.step}' failed: {self.reason}" if self.step else self.reason


class UnreadableDataError(EngineError):
    """The engine could not find, decode or convert the data that a statement reads."""


def format_suggestion(name: str, valid_names: Iterable[str]) -> str:
    """Return " Did you mean ...?" with the one of `valid_names` that is closest to `name`, or "" if none is close."""
    names_by_lowercase = {valid_name.lower(): valid_name for valid_name in valid_names}
    matches = get_close_matches(name.lower(), names_by_lowercase, n=1, cutoff=MIN_SUGGESTION_SIMILARITY)
    return f" Did you mean '{names_by_lowercase[matches[0]]}'?" if matches else ""
