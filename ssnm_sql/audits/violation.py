"""The result of a failed comparison with the published run."""

from typing import NamedTuple


class Violation(NamedTuple):
    """The name of a failed audit, and a sentence that describes the change."""

    audit: str
    message: str
