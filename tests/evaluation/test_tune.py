"""The search of `tune`, the config file that it writes, and the HTML reports."""

import tomllib
from html.parser import HTMLParser
from unittest.mock import Mock

import pytest
from support.harness import SAMPLE, generate_ratings

from ssnm_sql import InputError
from ssnm_sql.model import fit

ROWS = generate_ratings(20, users=40, items=20)


def assert_trials_match_evaluate(duckdb_engine, source, trials, **fixed_options):
    for trial in trials:
        assert trial.metrics == pytest.approx(
            duckdb_engine.call_api("evaluate", source, **fixed_options | trial.options).metrics
        ), trial.label


def test_trials_share_join_and_match_separate_evaluations(engine, duckdb_engine, monkeypatch):
    fit_neighbors = Mock(wraps=fit.fit_neighbors)
    monkeypatch.setattr(fit, "fit_neighbors", fit_neighbors)
    grid = {"top_k": [2, 9], "threshold": [0.15, "none"]}
    if engine.name == "duckdb":
        grid |= {"scoring": ["sum", "learned"]}
    tuning = engine.call_api("tune", ROWS, grid=grid, measure="jaccard", interaction_cut=6, at=4, min_rating=2)
    assert (len(tuning.trials), fit_neighbors.call_count) == (2 ** len(grid), 1)
    assert_trials_match_evaluate(duckdb_engine, ROWS, tuning.trials, at=4, min_rating=2)
    assert tuning.trials[0].metrics["recall"] == max(trial.metrics["recall"] for trial in tuning.trials)
    assert engine.list_tables() == set()


def test_grid_varies_parameter_only_for_measures_that_declare_it(duckdb_engine):
    trials = duckdb_engine.call_api("tune", ROWS, grid={"measure": ["cosine", "tversky"], "alpha": [0.2, 0.7]}).trials
    assert {trial.label for trial in trials} == {"cosine", "tversky alpha=0.2", "tversky alpha=0.7"}


@pytest.mark.slow
def test_search_varies_scoring_and_time_options_within_trial_limit(duckdb_engine):
    tuning = duckdb_engine.call_api("tune", ROWS, at=3, trials=22)
    assert len(tuning.trials) == 22
    for name in ("scoring", "measure", "recency", "trend", "since", "window"):
        assert len({trial.options[name] for trial in tuning.trials}) > 1, name
    assert_trials_match_evaluate(duckdb_engine, ROWS, tuning.trials, at=3)
    assert tuning.comparisons[0].ours == pytest.approx(tuning.trials[0].metrics["recall"])


@pytest.mark.slow
def test_search_skips_explicit_options_and_options_that_require_times(duckdb_engine):
    trials = duckdb_engine.call_api(
        "tune", [row[:2] for row in ROWS], at=3, scoring="learned", top_k=7, trials=14
    ).trials
    varied = {
        name for name, value in trials[0].options.items() if any(trial.options[name] != value for trial in trials)
    }
    assert {"ridge", "overlap"} <= varied
    assert not varied & {"scoring", "top_k", "recency", "trend", "since", "window"}
    assert "next_item" not in {trial.options["measure"] for trial in trials}


@pytest.mark.parametrize(
    "options",
    [
        {"trials": 8},
        {"trials": 4, "task": "rating"},
        {"grid": {"trend": ["none"], "since": ["200d"]}, "split": "random", "test_share": 0.3, "seed": 3},
    ],
)
@pytest.mark.slow
def test_saved_config_reproduces_best_trial(duckdb_engine, options):
    config_path = duckdb_engine.directory / "best.toml"
    tuning = duckdb_engine.call_api("tune", SAMPLE, at=5, save=config_path, **options)
    assert tomllib.loads(config_path.read_text()) == tuning.best
    assert duckdb_engine.call_api("evaluate", SAMPLE, config=config_path).metrics == pytest.approx(
        tuning.trials[0].metrics
    )
    assert duckdb_engine.run(SAMPLE, config=config_path).record.measure["name"] == tuning.best["measure"]


@pytest.mark.slow
def test_explicit_options_override_saved_split(duckdb_engine):
    config_path, test = duckdb_engine.directory / "best.toml", duckdb_engine.create_source(ROWS[200:])
    duckdb_engine.call_api("tune", ROWS[:200], split="time", test_share=0.3, trials=1, save=config_path)
    assert (
        duckdb_engine.call_api("evaluate", ROWS[:200], test=test, config=config_path).counts["test_pairs"]
        == len(ROWS) - 200
    )
    assert duckdb_engine.call_api("evaluate", ROWS, split="last", config=config_path).split == "last"
    with pytest.raises(InputError, match="either --test or --split"):
        duckdb_engine.call_api("evaluate", ROWS, test=test, split="time")


def test_tune_rejects_unknown_names_dates_and_unmanaged_files(duckdb_engine):
    with pytest.raises(InputError, match="Did you mean 'item_damping'"):
        duckdb_engine.call_api("tune", ROWS, grid={"item_dampng": [1]})
    with pytest.raises(InputError, match="must be a duration"):
        duckdb_engine.call_api("tune", ROWS, grid={"since": ["2024-01-01"]})
    with pytest.raises(InputError, match=r"nightly\.toml.*ssnm-sql"):
        duckdb_engine.call_api("tune", ROWS, save=duckdb_engine.write_file("nightly.toml", "top_k = 5"))


class ReportParser(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.links, self.text = [], [], ""
        self.feed(path.read_text(encoding="utf-8"))

    def handle_starttag(self, tag, attrs):
        self.tags.append(tag)
        self.links += [value for name, value in attrs if name.endswith(("href", "src")) and not value.startswith("#")]

    def handle_data(self, data):
        self.text += data


@pytest.mark.smoke
def test_reports_are_self_contained_and_escape_names(duckdb_engine):
    name, path = "<script>alert(1)</script> $x$ {{ 1 }}", duckdb_engine.directory / "report.html"
    names = duckdb_engine.create_source([(f"i{item}", name) for item in range(20)], columns=("item_id", "title"))
    grid = {"measure": ["cosine", "dice"], "interaction_cut": [3, 0]}
    duckdb_engine.call_api("tune", ROWS, grid=grid, report=path, names=names, compare_items=["i19"])
    page = ReportParser(path)
    assert (page.tags.count("svg"), page.links, "script" in page.tags) == (4, [], False)
    assert (page.text.count(name), page.tags.count("ol")) == (21, 2)
    assert "Split: time: the newest 20%" in page.text
    duckdb_engine.call_api("estimate", ROWS, report=path)
    assert ReportParser(path).tags.count("svg") == 3
