"""Removes secrets from error messages, logs, run records and rendered SQL."""

import logging
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from urllib.parse import unquote

MASK = "***"
LOGGER_NAMES = ("ssnm_sql", "ssnm_sql.sql", "ssnm_sql.progress")
SECRET_NAME = r"(?i:secret|passw|pwd|token|credential|signature|\bsig\b|(?:access|account|api|private|encryption).?key)"
# Settings with these suffixes say how to obtain a secret. Their values are not secret, and errors need them.
NON_SECRET_SUFFIXES = (".provider", ".providers", ".type", ".class", ".path", ".file")
# Shorter values, such as "true", are too common to mask wherever they occur.
MIN_SECRET_LENGTH = 6
# The "user:" of a URL. A colon that is followed by digits and a slash starts a port instead.
URL_USER = r"(?<=://)[^\s/:]*:(?!\d+/)"
# A password may contain @ and /, so the match extends to the last @.
URL_CREDENTIALS_PATTERN = re.compile(rf"{URL_USER}(?:(?!://)\S)*@")
# A parameter of a signed URL, or of a Spark Connect or JDBC connection string.
SECRET_PARAMETER_PATTERN = re.compile(rf"""([?;&][\w.-]*{SECRET_NAME}[\w.-]*=)([^\s'";&]*[^\s'";&.,:)])""")
CONTROL_CHARACTER_PATTERN = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")

_registered_secrets: set[str] = set()


def register_secrets(value: object, name: str = "") -> None:
    """Register the secrets in `value`, the value of the option `name`, so that they are masked in any context."""
    if isinstance(value, Mapping):
        for key, element in value.items():
            register_secrets(element, f"{name}.{key}")
    elif isinstance(value, list | tuple):
        for element in value:
            register_secrets(element, name)
    elif isinstance(value, str):
        if assignment := re.fullmatch(r"""([\w.-]+)=([^'"].*)""", value):
            register_secrets(assignment[2], assignment[1])
        for secret in _find_secrets(value, name):
            _registered_secrets.update(text for text in (secret, unquote(secret)) if len(text) >= MIN_SECRET_LENGTH)


def _find_secrets(value: str, name: str) -> list[str]:
    """Return `value` itself if `name` denotes a secret, and the password and secret parameters of a URL in it."""
    is_secret_option = re.search(SECRET_NAME, name) and not name.endswith(NON_SECRET_SUFFIXES)
    passwords = re.findall(rf"^[\w+:.-]+://{URL_USER}(.*)@", value)
    parameter_values = [match[2] for match in SECRET_PARAMETER_PATTERN.finditer(value)]
    return ([value] if is_secret_option else []) + passwords + parameter_values


def redact_secrets(text: str) -> str:
    """Return `text` with registered secrets, URL credentials and secret URL parameters masked."""
    for secret in sorted(_registered_secrets, key=len, reverse=True):
        text = re.sub(_build_secret_pattern(secret), MASK, text)
    text = URL_CREDENTIALS_PATTERN.sub(f"{MASK}@", text)
    return SECRET_PARAMETER_PATTERN.sub(rf"\1{MASK}", text)


def _build_secret_pattern(secret: str) -> str:
    """Return a pattern for `secret` as a whole word. SQL literals and globs may escape or double its punctuation."""
    body = "".join(
        character if character.isalnum() else rf"(?:\\*{re.escape(character)}){{1,2}}" for character in secret
    )
    return rf"(?<![^\W_]){body}(?![^\W_])"


def sanitize_text(text: str) -> str:
    """Return `text` with secrets masked, and with terminal control characters escaped."""
    return CONTROL_CHARACTER_PATTERN.sub(lambda match: repr(match[0])[1:-1], redact_secrets(text))


@contextmanager
def redact_exceptions() -> Iterator[None]:
    """Keep secrets out of the traceback of any exception that leaves the block.

    The chain of causes is cut at the first one that contains a secret. An exception that contains one itself is
    replaced by a RuntimeError with a redacted message.
    """
    try:
        yield
    except BaseException as error:
        current_error: BaseException | None = error
        while current_error is not None:
            cause = current_error.__cause__ or current_error.__context__
            if cause is not None and _contains_secret(cause):
                current_error.__cause__ = current_error.__context__ = cause = None
            current_error = cause
        if not _contains_secret(error):
            raise
        redacted_error = RuntimeError(f"{type(error).__name__}: {redact_secrets(str(error))}")
        raise redacted_error.with_traceback(error.__traceback__) from None


def _contains_secret(error: BaseException) -> bool:
    return redact_secrets(str(error)) != str(error)


def _sanitize_log_record(record: logging.LogRecord) -> bool:
    record.msg, record.args = sanitize_text(record.getMessage()), None
    return True


for _logger_name in LOGGER_NAMES:
    logging.getLogger(_logger_name).addFilter(_sanitize_log_record)
