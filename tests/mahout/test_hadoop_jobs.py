"""The flags, formats and results of Mahout's Hadoop jobs."""

import json
import re
from contextlib import closing
from itertools import count

import pytest
from support import oracle
from support.harness import generate_ratings
from support.mahout_harness import format_csv, use_test_session

from ssnm_sql import InputError
from ssnm_sql.config.operations import ConnectionOptions
from ssnm_sql.engines import open_engine
from ssnm_sql.mahout import run_job
from ssnm_sql.measure.files import MeasureFile
from ssnm_sql.measure.guards import guard_arithmetic
from ssnm_sql.measure.language import parse_measure
from ssnm_sql.templating import dialect
from ssnm_sql.templating.query import get_shipped_directory, render_macro

RATINGS = [(int(user[1:]), int(item[1:]), value) for user, item, value, _ in generate_ratings(30, users=15, items=12)]


@pytest.fixture
def mahout(engine, monkeypatch):
    """A function that runs a job on the test's engine and returns its output lines, split at tabs."""
    use_test_session(engine, monkeypatch)
    job_numbers = count()

    def run_on_rows(job, rows, *flags):
        input_path = engine.write_file("in.txt", format_csv(rows))
        output_directory = engine.directory / f"out{next(job_numbers)}"
        run_job([job, "-i", str(input_path), "-o", str(output_directory), *map(str, flags)])
        assert sorted(path.name for path in output_directory.iterdir()) == ["_SUCCESS", "part-r-00000"]
        return [line.split("\t") for line in (output_directory / "part-r-00000").read_text().splitlines()]

    return run_on_rows


@pytest.fixture
def reference_cases(shared):
    """The cases of Mahout's own tests."""
    return json.loads((shared / "mahout-vectors.json").read_text())


def parse_recommendations(output):
    return [
        (int(user), int(item), float(score))
        for user, entries in output
        for item, score in re.findall(r"(\d+):([^,\]]+)", entries)
    ]


def parse_pairs(output):
    return [(int(first), int(second), float(score)) for first, second, score in output]


@pytest.mark.slow
def test_jobs_match_mahout_reference_cases(mahout, reference_cases):
    cases = [case for case in reference_cases if case["job"] != "llr"]
    assert cases
    for case in cases:
        flags = [argument for name, value in case["options"].items() for argument in (f"--{name}", value)]
        parse_output = parse_recommendations if case["job"] == "recommenditembased" else parse_pairs
        rows = case["rows"]
        if case["job"] == "rowsimilarity":
            # The cases list (user, item, value), and the matrix has items as its rows.
            rows = [(item, user, value) for user, item, value in rows]
        actual = {(first, second): score for first, second, score in parse_output(mahout(case["job"], rows, *flags))}
        for key, tolerance in (("expected", case["tolerance"] + 1e-9), ("computed", 1e-6)):
            (expected_rows,) = case[key].values()
            expected = {(first, second): score for first, second, score in expected_rows}
            assert actual == pytest.approx(expected, abs=tolerance), case["name"]


@pytest.mark.parametrize("measure", ["log_likelihood", "mahout/log_likelihood"])
def test_log_likelihood_matches_mahout_reference_cases(engine, reference_cases, measure):
    cases = [case for case in reference_cases if case["job"] == "llr"]
    assert cases
    path = get_shipped_directory("measures") / f"{measure}.sql"
    # Select the file's G², without its final transformation.
    text = re.sub(r"(?m)^.* as similarity$", "g_squared as similarity", path.read_text())
    expression = guard_arithmetic(parse_measure(MeasureFile(path, text), {})["similarity"]).sql("spark")
    for case in cases:
        k11, k12, k21, k22 = case["options"]["k"]
        query = (
            f"select {expression} from (select {k11}e0 as dot, {k11 + k12}e0 as norm_i, "
            f"{k11 + k21}e0 as norm_j, {k11 + k12 + k21 + k22}e0 as num_users)"
        )
        ((actual,),) = engine.run_sql(query if engine.name == "spark" else dialect.to_duckdb(query))
        assert actual == pytest.approx(case["expected"]["value"], abs=case["tolerance"]), case["name"]


def test_itemsimilarity_writes_pair_once_if_either_item_keeps_it(mahout):
    pairs = parse_pairs(mahout("itemsimilarity", RATINGS, "-s", "SIMILARITY_PEARSON_CORRELATION", "-m", 2))
    expected = {
        tuple(sorted(row[:2])): row[3] for row in oracle.find_similar_items(RATINGS, measure="pearson", top_k=2)
    }
    assert [row[:2] for row in pairs] == sorted(expected)
    assert {row[:2]: row[2] for row in pairs} == pytest.approx(expected)


def test_itemsimilarity_drops_zeros_and_short_histories_but_counts_negative_values(mahout):
    rows = [(1, 1, -2), (1, 2, 1), (2, 1, 1), (2, 3, 1), (3, 2, 1), (3, 3, 0), (4, 4, 1), (4, 5, 1)]
    class_name = "org.apache.mahout.math.hadoop.similarity.cooccurrence.measures.LoglikelihoodSimilarity"
    pairs = parse_pairs(mahout("itemsimilarity", rows, "-s", class_name, "-mp", 2))
    assert pairs[0] == (1, 2, pytest.approx(1 - 1 / (1 + oracle.compute_g_squared(1, 1, 0, 1))))


def test_recommendations_use_neighbors_of_history_items(mahout):
    output = mahout("recommenditembased", RATINGS, "-s", "SIMILARITY_COSINE", "-m", 4, "-n", 3, "-mxp", 99)
    expected = oracle.recommend_items(
        RATINGS, measure="cosine", top_k=4, top_n=3, scoring="weighted_mean", neighbors_of="history"
    )
    assert parse_recommendations(output) == [
        (user, item, pytest.approx(score, rel=1e-6)) for user, item, _, score, _ in expected
    ]


def test_recommendations_exclude_rated_items_beyond_max_prefs(mahout):
    rows = [(1, 1, 5), (1, 2, 4), (1, 3, 1), (2, 1, 3), (2, 2, 3), (2, 3, 3), (2, 4, 3)]
    assert mahout("recommenditembased", rows, "-s", "SIMILARITY_COOCCURRENCE", "-mxp", 2) == [["1", "[4:4.5]"]]


def test_auxiliary_inputs_restrict_recommendations(mahout, engine):
    rows = [(1, 1), (2, 1), (3, 1), (3, 2), (3, 3), (3, 4), (4, 1), (4, 2)]
    arguments = ("recommenditembased", rows, "-s", "SIMILARITY_COOCCURRENCE", "-b", "TRUE", "-n", 1)
    users_path, items_path = engine.write_file("users", "id\n1\n2\n"), engine.write_file("items", "3\n4\n")
    filter_directory = engine.write_file("filter/part-0", "2\t3\n").parent
    output = mahout(*arguments, "--usersFile", users_path, "--itemsFile", items_path, "-f", filter_directory)
    assert output == [["1", "[3:1.0]"], ["2", "[4:1.0]"]]
    output = mahout(*arguments, "-uif", engine.write_file("allowed", "1,4\n2,2\n"))
    assert output == [["1", "[4:1.0]"], ["2", "[2:2.0]"]]


def test_input_accepts_path_list_and_path_with_comma(engine, monkeypatch):
    use_test_session(engine, monkeypatch)
    paths = [
        engine.write_file("a.csv", "1,1\n2,1\n"),
        engine.write_file("days/part-0", "1,2\n").parent,
        engine.write_file("empty", ""),
        engine.write_file("b.csv", "2,2\n"),
    ]
    path_with_comma = engine.write_file("c,d.csv", "1,1\n1,2\n2,1\n2,2")
    for index, location in enumerate([",".join(map(str, paths)), str(path_with_comma)]):
        output_directory = engine.directory / str(index)
        run_job(["itemsimilarity", "-i", location, "-o", str(output_directory), "-s", "SIMILARITY_COOCCURRENCE"])
        assert (output_directory / "part-r-00000").read_text() == "1\t2\t2.0\n"


def test_empty_result_writes_empty_part_file(mahout):
    assert mahout("recommenditembased", [], "-s", "SIMILARITY_COSINE") == []
    assert mahout("itemsimilarity", [(1, 1), (1, 2)], "-s", "SIMILARITY_PEARSON_CORRELATION") == []


def test_number_format_matches_java(engine):
    numbers_by_text = {
        "3.0": 3.0,
        "0.25": 0.25,
        "0.001": 1e-3,
        "1.0E-4": 1e-4,
        "9.5E-4": 95e-5,
        "1.25E-12": 1.25e-12,
        "9999999.0": 9999999.0,
        "1.0E7": 1e7,
        "1.05E20": 1.05e20,
    }
    literals = [dialect.build_double_literal(number).sql() for number in numbers_by_text.values()]
    connection = ConnectionOptions(engine=engine.name, session=engine.session)
    with closing(open_engine(connection, "ssnm_test")) as sql_engine:
        for sql_type in ("double", "float"):
            columns = (
                f"{render_macro('java', 'format_java_number', literal, sql_type)} as c{index}"
                for index, literal in enumerate(literals)
            )
            (row,) = sql_engine.fetch_rows(f"select {', '.join(columns)}")
            assert list(row.values()) == list(numbers_by_text)


def test_job_reports_hadoop_flags_and_overwrites_only_previous_output(tmp_path, caplog):
    (tmp_path / "in").write_text("0,0,1\n1,0,1\n")
    hadoop_flags = [f"-Dmapred.input.dir={tmp_path / 'in'}", "-D", "mapred.reduce.tasks=4", "--tempDir", "t"]
    arguments = ["rowsimilarity", *hadoop_flags, "-o", str(tmp_path / "out"), "-s", "SIMILARITY_COSINE"]
    run_job(arguments)
    assert "only configure Hadoop: --tempDir, -Dmapred.reduce.tasks" in caplog.text
    with pytest.raises(InputError, match="already exists"):
        run_job(arguments)
    run_job([*arguments, "-ow", "-ess", "true"])
    assert (tmp_path / "out/part-r-00000").read_text() == "0\t1\t1.0\n1\t0\t1.0\n"
    (tmp_path / "out/external_file").touch()
    with pytest.raises(InputError, match="will not delete"):
        run_job([*arguments, "-ow"])


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--sequencefileOutput"], "--sequencefileOutput is not supported"),
        (["--startPhase", "1"], "--startPhase is not supported"),
        (["--numRecomendations", "1"], "Did you mean '--numRecommendations'"),
        (["-s", "SIMILARITY_COSIN"], "Did you mean 'SIMILARITY_COSINE'"),
        (["-uif", "a", "--usersFile", "b"], "cannot be combined"),
        (["-m", "0"], "-m: expected an integer of at least 1"),
        (["-i", "missing.csv,other.csv"], "No such file or directory: ./missing.csv"),
        (["-o", "recs", "-opfsm", "recs/pairs"], "must not be nested"),
        ([], "'user,item'.*no header"),
    ],
)
def test_invalid_flags_or_input_are_rejected_without_output(tmp_path, flags, message):
    (tmp_path / "in").write_text("user,item\n1,2\n")
    path_flags = ["-i", str(tmp_path / "in"), "-o", str(tmp_path / "out")]
    with pytest.raises(InputError, match=message):
        run_job(["recommenditembased", *path_flags, "-s", "SIMILARITY_COSINE", *flags])
    assert not (tmp_path / "out").exists()
