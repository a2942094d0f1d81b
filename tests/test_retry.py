"""The retry helper."""

from unittest.mock import Mock

import pytest

from ssnm_sql.retry import generate_delays, retry_call


def test_retry_returns_first_successful_result():
    action = Mock(side_effect=[OSError, OSError, "result"])
    assert retry_call(action, retry_on=OSError, delays=(0, 0, 0)) == "result"


@pytest.mark.parametrize(("error", "expected_calls"), [(OSError, 3), (ValueError, 1)])
def test_retry_raises_when_exhausted_or_error_is_not_retryable(error, expected_calls):
    action = Mock(side_effect=error)
    with pytest.raises(error):
        retry_call(action, retry_on=OSError, delays=(0, 0))
    assert action.call_count == expected_calls


def test_delays_end_at_timeout():
    assert next(generate_delays(interval_seconds=2, timeout_seconds=60)) == 2
    assert list(generate_delays(interval_seconds=2, timeout_seconds=0)) == []
