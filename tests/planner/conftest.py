import pytest
from support.templates import TemplateEditor, clear_template_caches

from ssnm_sql.planner import join, native, native_spark


@pytest.fixture
def zero_thresholds(monkeypatch):
    """Make `auto` treat every join as large."""
    monkeypatch.setattr(native, "MIN_PAIRS", 0)
    monkeypatch.setattr(native_spark, "MIN_PAIRS_PER_SHUFFLED_ROW", 0)
    monkeypatch.setattr(join, "MAX_PLAIN_PAIRS", 0)


@pytest.fixture
def editor(tmp_path, monkeypatch):
    yield TemplateEditor(tmp_path, monkeypatch)
    clear_template_caches()
