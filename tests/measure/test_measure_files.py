"""The measure language: valid files, and the error messages for invalid ones."""

import math
import re

import numpy as np
import pytest
from support import oracle
from support.harness import PAPER_OPTIONS, ROOT, SMALL, generate_ratings

import ssnm_sql
from ssnm_sql import InputError

INVALID_MEASURES = {
    "select\n  count(*) as norm,\n  dot / nrom_i as similarity": r"line 3: Unknown name 'nrom_i'.*mean 'norm_i'",
    "select\n  1 as preprocess\n  dot as similarity": "line 3: SQL syntax error",
    "select\n  sqr(dot) as similarity": r"line 2: sqr\(\) is not among.*Did you mean 'sqrt'",
    "select\n\n  log1p(dot) as similarity": r"line 3: log1p\(\).*same result on Spark and DuckDB",
    "select rand() as similarity": r"rand\(\) is not among",
    "select percentile(value_i, 0.5) as similarity": r"percentile\(\) is not among",
    "select cast(dot as int) as similarity": "is not allowed",
    "select dot as similarty": "No expression is named 'similarity'. Is 'similarty' misspelled",
    "select 1 as preproces, dot as similarity": "The alias 'preproces' is unused. Did you mean 'preprocess'",
    "select dot / norm_i as similarity": "no expression is named 'norm'",
    "select value as norm, dot as similarity": "norm cannot use 'value' there",
    "select\n avg(value) as preprocess, dot as similarity": "line 2: preprocess requires `over per_item`",
    "select avg(value) over per_itm as preprocess, dot as similarity": "Did you mean 'per_item'",
    "select count(*) as norm, dot as similarity, dot as upper_bound": "upper_bound cannot use 'dot'",
    "select dot > 1 as similarity": "a condition, as a number",
    "select dot as similarity\nfrom secrets": "line 2: A measure may contain only a select list",
    "select (select max(x) from secrets) as similarity": "is not allowed",
    "select dot as similarity; drop table orders": "one `select`",
    "select read_text('/etc/passwd') as similarity": r"read_text\(\) is not among",
    "select\n{{ ''.__class__ }} as similarity": r"line 2: Between \{\{ \}\} a measure may only call param",
    "{% include 'x' %} select dot as similarity": "may only call param",
    "select {{ 9 ** 9 ** 9 }} as similarity": "may only call param",
    "select {{ param('a' }} as similarity": "line 1: unexpected",
    "select 1 / 0 as similarity": "Every similarity on the sample is NULL",
    "select 1 as preprocess, count(*) as norm, dot as similarity,\nleast(norm_i, norm_j) / 9 as upper_bound": (
        "line 2: upper_bound is below the similarity"
    ),
    "select dot as a0, " + "".join(f"a{n} + a{n} as a{n + 1}, " for n in range(40)) + "a40 as similarity": "terms",
    "": "one `select`",
}


@pytest.mark.parametrize(("text", "message"), INVALID_MEASURES.items(), ids=range(len(INVALID_MEASURES)))
def test_invalid_measure_error_names_line_and_cause(tmp_path, text, message):
    path = tmp_path / "custom.sql"
    path.write_text(text)
    with pytest.raises(InputError, match=rf"custom\.sql, .*{message}"):
        ssnm_sql.check_measure(path)


@pytest.mark.parametrize("path", sorted((ROOT / "measures").rglob("*.sql")), ids=lambda path: path.stem)
@pytest.mark.slow
def test_builtin_measures_pass_check(path):
    check = ssnm_sql.check_measure(path)
    assert check.measure.description
    assert check.preview


@pytest.mark.parametrize("text", re.findall(r"```sql\n(.*?)```", (ROOT / "docs/measures.md").read_text(), re.DOTALL))
def test_documented_measures_pass_check(tmp_path, text):
    (tmp_path / "example.sql").write_text(text)
    assert ssnm_sql.check_measure(tmp_path / "example.sql").preview


def test_measure_file_accepts_bom_crlf_and_uppercase(duckdb_engine):
    text = "\ufeff-- Overlap.\r\nSELECT\r\n  1 AS Preprocess,\r\n  DOT AS Similarity;\r\n-- end\r\n"
    assert duckdb_engine.run(SMALL, measure=duckdb_engine.write_file("my measure.sql", text)).scores["A", "B"] == 2


def test_parameters_override_defaults_and_are_validated(duckdb_engine):
    measure = duckdb_engine.write_file("p.sql", 'select 1 as preprocess, dot -{{ param("offset", -1) }} as similarity')
    assert duckdb_engine.run(SMALL, measure=measure).scores["A", "B"] == 3
    assert duckdb_engine.run(SMALL, measure=measure, param={"offset": 0.5}).scores["A", "B"] == 1.5
    with pytest.raises(InputError, match="no parameter 'ofset'. Did you mean 'offset'"):
        duckdb_engine.run(SMALL, measure=measure, param={"ofset": 1})
    with pytest.raises(InputError, match="--param"):
        duckdb_engine.run(SMALL, measure=measure, param={"offset": "1; drop table x"})


def test_measures_dir_adds_custom_measures(duckdb_engine):
    directory = duckdb_engine.write_file(
        "team/double_overlap.sql", '-- Twice the overlap.\nselect {{ param("by", 2) }} * support as similarity'
    ).parent
    duckdb_engine.write_file("team/invalid.sql", "select {{ oops }}")
    measures_by_name = {measure.name: measure for measure in ssnm_sql.measures(measures_dir=directory)}
    assert (measures_by_name["double_overlap"].description, measures_by_name["double_overlap"].parameters) == (
        "Twice the overlap.",
        {"by": 2},
    )
    assert "line 1" in measures_by_name["invalid"].error
    assert duckdb_engine.run(SMALL, measure="double_overlap", measures_dir=directory).scores["A", "B"] == 4


def test_functions_match_python(any_mode):
    terms = {
        "1 / 3 + floor(2.7) + ceil(-0.5) + sign(-dot) + abs(-2)": 1 / 3 + 2 - 1 + 2,
        "log(2, 8) + log2(4) + log10(100) + log(exp(1)) + round(2.26, 1)": 3 + 2 + 2 + 1 + 2.3,
        "xlogx(dot) + {{ xlogx('dot - 2') }}": 2 * math.log(2),
        "coalesce(1 / 0, ln(0), ln(-1), sqrt(-1), nullif(2, 2), corr(value_i, value_j), 7)": 7,
        "least(1, null) + case dot when 2 then 1 else 0 end + count_if(value_i between 0 and 2)": 4,
        "if(not (dot > 5 or dot < 0) and dot is not null, num_users + num_items + num_interactions, 0)": 14,
        "sum(value_i / num_users) - (1 - dot) - -1": 2.5,
    }
    measure = any_mode.write_file("f.sql", f"select {' + '.join(f'({term})' for term in terms)} as similarity")
    assert any_mode.run(SMALL, measure=measure, top_n=0).scores["A", "B"] == pytest.approx(sum(terms.values()))


def test_nested_windows_match_pearson_oracle(engine):
    measure = engine.write_file(
        "unit.sql",
        "select value - avg(value) over per_item as centered,"
        " centered / sqrt(sum(centered * centered) over per_item) as preprocess, dot as similarity",
    )
    rows = generate_ratings(3)
    expected = {
        (item, other): score
        for item, other, _, score, _ in oracle.find_similar_items(rows, measure="pearson", threshold=0.1)
    }
    assert engine.with_options(**PAPER_OPTIONS).run(
        rows, measure=measure, threshold=0.1, top_n=0
    ).scores == pytest.approx(expected)


def test_corr_matches_pearson_corated_oracle(duckdb_engine):
    rows = generate_ratings(4)
    scores = (
        duckdb_engine.with_options(**PAPER_OPTIONS)
        .run(
            rows,
            measure=duckdb_engine.write_file("c.sql", "select corr(value_i, value_j) as similarity"),
            threshold=0.11,
        )
        .scores
    )
    expected = oracle.find_similar_items(rows, measure="pearson_corated", threshold=0.11)
    assert np.allclose([scores[row[:2]] for row in expected], [row[3] for row in expected])
    assert len(scores) == len(expected)
