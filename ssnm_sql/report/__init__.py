"""Self-contained HTML reports for `estimate` and `tune`.

`charts` is imported inside the functions, so that other commands do not load matplotlib.
"""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from ssnm_sql.engines.data import Row
from ssnm_sql.errors import InputError

# Identifies a file that --report may overwrite.
REPORT_MARKER = '<meta name="generator" content="ssnm-sql">'


def write_estimate_report(
    path: Path,
    *,
    label: str,
    role: str,
    users_by_length: Mapping[int, int],
    popularity: Sequence[Row],
    cut_effects: Sequence[Row],
    **context: Any,
) -> None:
    """Write the report of `estimate` on the source `label` to `path`.

    The charts show `users_by_length`, `popularity` and `cut_effects` for the histories of `role`.
    `context` holds the other variables of estimate.html.
    """
    from ssnm_sql.report import charts

    figures = [
        charts.plot_history_lengths(users_by_length, role),
        charts.plot_popularity(popularity, role),
        charts.plot_cost_by_cut(cut_effects),
    ]
    title = f"Cost of a run on {label}"
    _write_page(path, "estimate.html", title=title, figures=figures, cut_effects=cut_effects, role=role, **context)


def write_tuning_report(
    path: Path,
    *,
    label: str,
    role: str,
    users_by_length: Mapping[int, int],
    popularity: Sequence[Row],
    metric: str,
    trials: Sequence[Row],
    baselines: Mapping[str, float],
    **context: Any,
) -> None:
    """Write the report of `tune` on the source `label` to `path`.

    The charts show `metric` for `trials` and `baselines`, and `users_by_length` and `popularity` for the histories
    of `role`. `context` holds the other variables of tuning.html.
    """
    from ssnm_sql.report import charts

    figures = [
        charts.plot_quality_by_time(trials, metric, baselines),
        charts.plot_quality_by_cut(trials, metric, baselines),
        charts.plot_history_lengths(users_by_length, role),
        charts.plot_popularity(popularity, role),
    ]
    _write_page(path, "tuning.html", title=f"Tuning on {label}", figures=figures, trials=trials, **context)


def _write_page(path: Path, template_name: str, **context: Any) -> None:
    environment = Environment(loader=PackageLoader("ssnm_sql", "report"), autoescape=True, undefined=StrictUndefined)
    html = environment.get_template(template_name).render(marker=REPORT_MARKER, **context)
    try:
        path.write_text(html, encoding="utf-8")
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror}. Check --report.") from error
