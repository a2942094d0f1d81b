"""The flags, formats and results of Mahout's Spark drivers."""

import json
import random
import re
from collections import defaultdict
from itertools import count
from pathlib import Path
from types import SimpleNamespace

import pytest
from support import oracle
from support.mahout_harness import format_csv, use_test_session

from ssnm_sql import InputError
from ssnm_sql.mahout import run_job
from ssnm_sql.mahout.file_listing import list_matching_files
from ssnm_sql.mahout.spark_flags import parse_flags
from ssnm_sql.mahout.spark_jobs import resolve_connection

ITEM_JOB, ROW_JOB = "spark-itemsimilarity", "spark-rowsimilarity"
SIMILARITY, CROSS_SIMILARITY = "similarity-matrix", "cross-similarity-matrix"
# Two of the three users have both a and b.
SMALL_INPUT = "u1,a\nu1,b\nu2,a\nu2,b\nu3,c\n"
SMALL_INPUT_SCORE = oracle.compute_g_squared(2, 0, 0, 1)


def create_driver(engine, monkeypatch):
    """Return a function that writes files into a new directory, runs a job there, and returns its output directory."""
    job_numbers = count()

    def run_driver(job, files, *flags, **run_options):
        directory = engine.directory / f"job{next(job_numbers)}"
        for name, content in files.items():
            engine.write_file(f"{directory.name}/{name}", content)
        monkeypatch.chdir(directory)
        use_test_session(engine, monkeypatch, **run_options)
        run_job([job, "-i", "in", "-o", "out", *map(str, flags)])
        return directory / "out"

    return run_driver


@pytest.fixture
def driver(engine, monkeypatch):
    return create_driver(engine, monkeypatch)


@pytest.fixture
def duckdb_driver(duckdb_engine, monkeypatch):
    return create_driver(duckdb_engine, monkeypatch)


@pytest.fixture
def reference_cases(shared):
    """The cases of Mahout's own tests."""
    return json.loads((shared / "mahout-spark-vectors.json").read_text())


def read_part(directory):
    assert sorted(path.name for path in directory.iterdir()) == ["_SUCCESS", "part-00000"]
    return (directory / "part-00000").read_text(encoding="utf-8")


def read_matrix(directory):
    """Return each row's strengths by column id, in the order of the file in `directory`."""
    matrix = {}
    for line in read_part(directory).splitlines():
        row_id, *fields = line.split("\t")
        assert row_id not in matrix
        entries = [entry.partition(":") for field in fields for entry in field.split(" ")]
        matrix[row_id] = {column_id: float(strength) if strength else None for column_id, _, strength in entries}
    return matrix


def to_approximate(matrix):
    return {
        row_id: {column_id: strength and pytest.approx(strength, rel=1e-9) for column_id, strength in entries.items()}
        for row_id, entries in matrix.items()
    }


def assert_matrix_and_order_equal(actual, expected):
    assert actual == to_approximate(expected)
    for row_id, entries in expected.items():
        assert list(actual[row_id]) == list(entries)


def group_users_by_item(pairs):
    users_by_item = defaultdict(set)
    for user, item in pairs:
        users_by_item[item].add(user)
    return users_by_item


def compute_expected_matrix(left_pairs, right_pairs, user_count, top_k):
    """Return the `top_k` items of `right_pairs` by G² for each item of `left_pairs`, given `user_count` users."""
    matrix = {}
    for item, left_users in group_users_by_item(left_pairs).items():
        scores = {}
        for other_item, right_users in group_users_by_item(right_pairs).items():
            common_count = len(left_users & right_users)
            is_diagonal = right_pairs is left_pairs and other_item == item
            is_independent = common_count * user_count == len(left_users) * len(right_users)
            if common_count and not is_diagonal and not is_independent:
                scores[other_item] = oracle.compute_g_squared(
                    common_count,
                    len(left_users - right_users),
                    len(right_users - left_users),
                    user_count - len(left_users | right_users),
                )
        matrix[item] = dict(sorted(scores.items(), key=lambda entry: (-round(entry[1], 9), entry[0]))[:top_k])
    return matrix


def generate_pairs(seed, user_numbers, item_numbers):
    generator = random.Random(seed)
    return [(f"u{generator.choice(user_numbers)}", f"é{generator.choice(item_numbers):02}") for _ in range(70)]


def format_dense_matrix(rows):
    """Return the nonzero values of `rows` as lines of user, item and value."""
    return format_csv((user, item, value) for user, row in enumerate(rows) for item, value in enumerate(row) if value)


def to_sparse_matrix(rows):
    return {
        str(row_index): {str(column_index): value for column_index, value in enumerate(row) if value}
        for row_index, row in enumerate(rows)
    }


@pytest.mark.slow
@pytest.mark.parametrize("job", [ITEM_JOB, ROW_JOB])
def test_drivers_match_mahout_reference_cases(driver, reference_cases, job):
    assert reference_cases[job]
    for case in reference_cases[job]:
        output = driver(job, {name: "\n".join(lines) for name, lines in case["files"].items()}, *case["args"])
        if job == ITEM_JOB:
            actual = {directory.name: read_matrix(directory) for directory in output.iterdir()}
            expected = {name: to_approximate(matrix) for name, matrix in case["expected"].items()}
        else:
            actual, expected = read_matrix(output), to_approximate(case["expected"])
        assert actual == expected, case["name"]


@pytest.mark.slow
def test_cross_similarity_matches_mahout_reference_matrices(driver, reference_cases, engine):
    # No flag sets minLLR.
    cases = [case for case in reference_cases["matrices"] if "min_llr_b" not in case]
    if engine.name == "spark":
        # Spark is slow and the driver ignores values, so run only one case per expected result.
        cases = list({str([case["AtA"], case["AtB"]]): case for case in cases}.values())
    assert cases
    for case in cases:
        files = {"in": format_dense_matrix(case["A"]), "b": format_dense_matrix(case["B"])}
        output = driver(ITEM_JOB, files, "-i2", "b", "-m", case.get("top_b", 100))
        assert read_matrix(output / SIMILARITY) == to_approximate(to_sparse_matrix(case["AtA"])), case["name"]
        assert read_matrix(output / CROSS_SIMILARITY) == to_approximate(to_sparse_matrix(case["AtB"])), case["name"]


def test_log_likelihood_ratio_matches_mahout_reference_case(driver, reference_cases):
    (case,) = reference_cases["llr"]
    b_start = case["n_a"] - case["n_both"]
    columns_by_row = {"a": range(case["n_a"]), "b": range(b_start, b_start + case["n_b"]), "all": range(case["n"])}
    text = "".join(f"{row}\t{' '.join(map(str, columns))}\n" for row, columns in columns_by_row.items())
    assert read_matrix(driver(ROW_JOB, {"in": text}))["a"] == {"b": pytest.approx(case["llr"])}


def assert_two_actions_match_oracle(driver, **run_options):
    # Each action has users and items that the other lacks, and the purchased items do not have the lowest keys.
    purchases = [*generate_pairs(1, range(20), range(8, 20)), ("isolated_user", "alone")]
    views = generate_pairs(2, range(5, 28), range(14))
    events = [(item, "buy", user) for user, item in purchases] + [(item, "view", user) for user, item in views]
    events += [("é09", "buy again", "other_user"), ("", "logout")]
    flags = ["-id", ",", "-ic", 0, "-fc", 1, "-rc", 2, "-f1", "buy", "-f2", "view", "-m", 4]
    output = driver(ITEM_JOB, {"in": format_csv(events)}, *flags, **run_options)
    user_count = len({user for user, _ in purchases + views})
    for name, right_pairs in ((SIMILARITY, purchases), (CROSS_SIMILARITY, views)):
        expected = compute_expected_matrix(purchases, right_pairs, user_count, top_k=4)
        assert_matrix_and_order_equal(read_matrix(output / name), expected)


def test_two_actions_match_oracle(driver):
    assert_two_actions_match_oracle(driver)


@pytest.mark.parametrize("plan", ["broadcast", "shuffle"])
@pytest.mark.parametrize("blocks", [1, 3])
def test_two_actions_match_oracle_under_blocked_plans(duckdb_driver, plan, blocks):
    assert_two_actions_match_oracle(duckdb_driver, plan=plan, blocks=blocks)


def test_rowsimilarity_matches_oracle(driver):
    pairs = generate_pairs(3, range(25), range(10))
    strengths = ["", ":2.5", ":-1", ":1E-3", ":"]
    # The entries of one row are on several lines.
    text = "".join(f"{row}\t{column}{strengths[index % 5]}  zero:0\n" for index, (column, row) in enumerate(pairs))
    output = driver(ROW_JOB, {"in": f"\ufeff{text}\nempty\r\n#tabbed\t\nzeros\tU1:0.0\n"}, "-m", 3)
    column_count = len({column for column, _ in pairs} | {"zero", "U1"})
    expected = compute_expected_matrix(pairs, pairs, column_count, top_k=3)
    assert_matrix_and_order_equal(read_matrix(output), expected | {"empty": {}, "#tabbed": {}, "zeros": {}})


def test_output_preserves_long_delimiters_and_text_ids(driver):
    text = 'it\'s=>x:1;;y\n"${b}"=>x:1;;y\n007=>x:1;;y\n7=>x:2\n'
    output = driver(ROW_JOB, {"in": text}, "-rd", "=>", "-td", ";;", "-os", "-m", 2)
    assert read_part(output) == '"${b}"=>007;;it\'s\n007=>"${b}";;it\'s\n7\nit\'s=>"${b}";;007\n'


def test_max_prefs_samples_long_history_instead_of_dropping_it(duckdb_driver):
    pairs = [*(("long", item) for item in "abcde"), ("short", "z")]
    actual = read_matrix(duckdb_driver(ITEM_JOB, {"in": format_csv(pairs)}, "-mppu", 3) / SIMILARITY)
    sampled_pairs = [("long", item) for item, neighbors in actual.items() if neighbors]
    assert len(sampled_pairs) == 3
    expected = compute_expected_matrix(sampled_pairs, sampled_pairs, user_count=2, top_k=100)
    assert actual == to_approximate({item: {} for item in "abcdez"} | expected)


def test_local_files_are_selected_by_list_pattern_and_depth(duckdb_driver):
    files = {"in/part-0": "u,a", "in/part-1": "", "in/x.log": "u,b", "in/day/part-0": "u,c", "one.log": "u,d"}
    files |= {"in/_temporary/part-0": "u,e", "in/.x.log.crc": "?", "in/notes.json": "{}"}

    def read_item_ids(*flags):
        return "".join(read_matrix(duckdb_driver(ITEM_JOB, files, *flags) / SIMILARITY))

    assert read_item_ids() == "a"
    assert read_item_ids("-r") == "ac"
    assert read_item_ids("-fp", r".*\.log.*") == "b"
    assert read_item_ids("-i", "in,one.log,in/day/") == "acd"


@pytest.mark.parametrize("location", ["hdfs:///data/in/", "data/in", "s3a://in"])
def test_remote_files_are_selected_by_pattern_and_depth(location):
    directory = location if location.startswith("s3a") else "hdfs://name:8020/data/in"
    paths = [f"{directory}/{name}" for name in ("day/part-0", "part-0", "part-1", "x.log")]

    def select_files(location, listing, *, recursive):
        mock_engine = SimpleNamespace(sources=SimpleNamespace(list_files=lambda _: listing))
        return list_matching_files(re.compile("part-.*"), location, mock_engine, recursive=recursive)

    assert select_files(location, paths, recursive=False) == (directory, paths[1:3])
    assert select_files(location, paths, recursive=True) == (directory, paths[:3])
    assert select_files(f"{location.rstrip('/')}/x.log", paths[3:], recursive=False) == (directory, paths[3:])


def test_input_and_output_accept_file_uris(tmp_path):
    (tmp_path / "in").write_text(SMALL_INPUT)
    run_job([ITEM_JOB, "-i", f"file:{tmp_path}/in", "-o", f"file:{tmp_path}/out"])
    assert read_matrix(tmp_path / "out" / SIMILARITY)["a"] == {"b": pytest.approx(SMALL_INPUT_SCORE)}


def test_driver_writes_input_datasets_and_never_replaces_results(duckdb_driver):
    files = {"in": SMALL_INPUT, "b": "u1,x\nu1,x", "out/external_file": ""}
    output = duckdb_driver(ITEM_JOB, files, "-i2:b", "--writeAllDatasets")
    expected = {"a": {"b": SMALL_INPUT_SCORE}, "b": {"a": SMALL_INPUT_SCORE}, "c": {}}
    assert read_matrix(output / SIMILARITY) == to_approximate(expected)
    assert read_part(Path("input-datasets/primary-interactions")) == "u1\ta:1.0 b:1.0\nu2\ta:1.0 b:1.0\nu3\tc:1.0\n"
    assert read_part(Path("input-datasets/secondary-interactions")) == "u1\tx:1.0\n"
    with pytest.raises(InputError, match="out/similarity-matrix already exists"):
        run_job([ITEM_JOB, "-i", "in", "-o", "out"])


def test_ignored_filters_and_ambiguous_ids_log_warnings(duckdb_driver, caplog):
    flags = ["-id", ",", "-fc", -1, "-f1", "buy", "-f2", "view"]
    output = duckdb_driver(ITEM_JOB, {"in": SMALL_INPUT.replace("c", "c d")}, *flags)
    assert [directory.name for directory in output.iterdir()] == [SIMILARITY]
    assert "no effect without --filterColumn" in caplog.text
    assert "'c d' contain an output delimiter" in caplog.text


def test_master_flag_selects_spark_unless_engine_is_explicit(caplog):
    def parse_connection(*flags):
        return resolve_connection(parse_flags(ROW_JOB, ["-i", "in", "-o", "out", *flags]))

    connection = parse_connection("-ma", "local[2]", "-sem", "4g", "-D:spark.a=b:c=d", "--define", "spark.e=f")
    assert (connection.engine, connection.master) == ("spark", "local[2]")
    assert connection.conf == {"spark.a": "b:c=d", "spark.e": "f", "spark.executor.memory": "4g"}
    assert not caplog.text
    for connection in (parse_connection("-sem", "4g"), parse_connection("--master", "local", "--engine", "duckdb")):
        assert (connection.engine, connection.master, connection.conf) == ("duckdb", None, {})
    assert caplog.text.count("are ignored") == 2


@pytest.mark.parametrize(
    ("job", "content", "flags", "message"),
    [
        (ITEM_JOB, SMALL_INPUT, ["-id", "("], "--inDelim is a regular expression"),
        (ITEM_JOB, SMALL_INPUT, ["-id", "|"], "at every character"),
        (ITEM_JOB, "u1,caf\xe9\nu1,caf\xe8\n".encode("latin-1"), [], "UTF-8"),
        (ROW_JOB, "a\tx\nb\tx:high\nc\tx:1:2\nd\tx\ty\n\tx\nf\t:1\n", [], "5 lines of in cannot be parsed"),
    ],
)
def test_invalid_delimiters_and_lines_are_rejected_on_both_engines(driver, job, content, flags, message):
    with pytest.raises(InputError, match=message):
        driver(job, {"in": content}, *flags)


@pytest.mark.parametrize(
    ("job", "content", "flags", "message"),
    [
        (ITEM_JOB, "u1,a\nu2\nu3, b\n", [], "2 lines of in cannot be parsed, such as 'u2'"),
        (ITEM_JOB, "u1,a,buy\nu2,b\n", ["-fc", 2, "-f1", "buy"], "such as 'u2,b'"),
        (ITEM_JOB, "u1,a,buy\n", ["-fc", 2, "-f1", "buy", "-f2", "v.*"], "no line with exactly 'v.*'"),
        (ITEM_JOB, "", [], "in has no entries"),
        (ITEM_JOB, SMALL_INPUT, ["-fc", 1], "must differ"),
        (ITEM_JOB, SMALL_INPUT, ["-fc", 2], "requires --filter1"),
        (ITEM_JOB, SMALL_INPUT, ["-fc", 2, "-f1", "a", "-i2", "in"], "--filter2 for --input2"),
        (ITEM_JOB, SMALL_INPUT, ["-fc", 2, "-f1", "a", "-f2", "a"], "--filter1 and --filter2 must differ"),
        (ITEM_JOB, SMALL_INPUT, ["-i", "."], "No file name in . matches ^part-.*"),
        (ITEM_JOB, SMALL_INPUT, ["-i", "in,missing"], "No such file or directory: missing"),
        (ITEM_JOB, SMALL_INPUT, ["-fp", "*.csv"], "is not a valid regular expression"),
        (ITEM_JOB, SMALL_INPUT, ["--maxPref", 3], "Did you mean '--maxPrefs'"),
        (ROW_JOB, SMALL_INPUT, [], "in has no entries"),
        (ROW_JOB, SMALL_INPUT, ["-mo", 0], "-mo"),
    ],
)
def test_invalid_flags_or_input_are_rejected_without_output(duckdb_driver, job, content, flags, message):
    with pytest.raises(InputError, match=re.escape(message)):
        duckdb_driver(job, {"in": content}, *flags)
    assert not Path("out").exists()
