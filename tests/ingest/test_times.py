"""Tests of time formats, outlier times and the options that use times."""

from datetime import UTC, date, datetime, timedelta

import pytest
from support.harness import PAPER_OPTIONS, SMALL
from support.samples import fetch_events, open_events

from ssnm_sql import InputError
from ssnm_sql.cli.input_summary import format_input_lines

TIMESTAMP = datetime(2024, 3, 1, tzinfo=UTC)


@pytest.mark.parametrize(("time", "options"), [("4529.5", {}), ("1/1/24", {"time_format": "d/M/yyyy"})])
def test_times_in_an_implausible_century_are_rejected(engine, time, options):
    with pytest.raises(InputError, match=time):
        fetch_events(engine, engine.write_file("data.csv", f"user,item,time\nu,x,{time}\n"), half_life="1d", **options)


@pytest.mark.smoke
def test_text_time_formats_parse_to_the_same_timestamp(any_mode):
    time_texts = [
        "1709251200", "1709251200000", "1709251200.0", "2024-03-01", "20240301", "202403010000",
        "20240301000000", "2024/03/01", "2024-3-1 0:00",
        "2024-03-01 00:00:00", "2024-03-01T00:00:00.000Z", "2024-03-01T02:00:00+02:00", "2024-02-29 19:00:00 -0500",
        "2024-03-01 00:00:00 UTC", "2024-03-01T00:00:00", "2024-03-01T00:00:00Z", "2024-03-01T00:00Z",
        "2024-03-01 02:00:00+02", "2024-03-01 02:00+02", "2024-03-01T01:00:00.000+0100", "2024-03-01 02:00:00 +02:00",
        "2024-03-01 00:00:00.000000", "2024-03-01 00:00 UTC", "2024-03-01T02:00+02:00", "2024-03-01 00:00:00 ",
    ]  # fmt: skip
    path = any_mode.write_file(
        "data.csv", "user,item,time\n" + "".join(f"{n},x,{time_text}\n" for n, time_text in enumerate(time_texts))
    )
    assert [row[3] for row in fetch_events(any_mode, path, since="2024-01-01")[0]] == [TIMESTAMP.timestamp()] * len(
        time_texts
    )


@pytest.mark.parametrize("timestamp", [TIMESTAMP, TIMESTAMP.replace(tzinfo=None), date(2024, 3, 1), 1709251200000])
def test_typed_times_convert_to_epoch_seconds(engine, timestamp):
    assert fetch_events(engine, [("u", "x", 1, timestamp)])[0][0][3] == TIMESTAMP.timestamp()


def test_non_iso_times_require_a_format_unless_ignored(engine):
    path = engine.write_file("data.csv", "user,item,date\nu,x,1/3/2024 0:00\n")
    for options in ({}, {"since": "2020-01-01"}):
        with pytest.raises(InputError, match="1/3/2024 0:00.*--time-format.*--time-col none"):
            fetch_events(engine, path, **options)
    assert fetch_events(engine, path, time_col="none")[0] == [("u", "x", 1, None)]
    assert fetch_events(engine, path, time_format="d/M/yyyy H:mm")[0][0][3] == TIMESTAMP.timestamp()


@pytest.mark.parametrize(
    ("text", "pattern", "timestamp"),
    [
        ("01.03.2024T02:00", "dd.MM.yyyy'T'HH:mm", TIMESTAMP.replace(hour=2)),
        ("1 Mar 2024 at 2:00 PM", "d MMM yyyy 'at' h:mm a", TIMESTAMP.replace(hour=14)),
        ("01/03/2024 02:00 +02:00", "dd/MM/yyyy HH:mm XXX", TIMESTAMP),
        ("01/03/2024 00:00Z", "dd/MM/yyyy HH:mmXXX", TIMESTAMP),
        ("1/3/24", "d/M/yy", TIMESTAMP),
        ("1/3/98", "d/M/yy", TIMESTAMP.replace(year=1998)),
        ("10324", "ddMMyy", TIMESTAMP),
    ],
)
def test_time_format_parses_identically_on_both_engines(engine, text, pattern, timestamp):
    path = engine.write_file("data.csv", f"user,item,date\nu,x,{text}\n")
    assert fetch_events(engine, path, time_format=pattern)[0][0][3] == timestamp.timestamp()


@pytest.mark.parametrize("pattern", ["YYYY-MM-DD", "yyyy-mm-dd", "yyyy-MM-dd hh:mm", "%d/%m/%Y", "yyyy-MM-ddTHH"])
def test_invalid_time_format_is_rejected(duckdb_engine, pattern):
    with pytest.raises(InputError, match="--time-format.*MM for the month"):
        duckdb_engine.run(SMALL, time_format=pattern)


def test_day_first_digits_require_a_time_format(engine):
    path = engine.write_file("data.csv", "user,item,date\nu,x,1032024\nv,x,20032024\n")
    with pytest.raises(InputError, match="--time-format ddMMyyyy"):
        fetch_events(engine, path)
    assert [row[3] for row in fetch_events(engine, path, time_col="none")[0]] == [None, None]
    assert [row[3] - TIMESTAMP.timestamp() for row in fetch_events(engine, path, time_format="ddMMyyyy")[0]] == [
        0,
        19 * 86400,
    ]


def test_time_window_drops_later_rows_and_marks_earlier_rows_as_seen(engine):
    rows = [(*row, 1, "2024-06-01") for row in SMALL] + [
        ("u4", "B", 1, "2023-01-01"),
        ("u4", "C", 1, "2024-07-01"),
    ]
    result = engine.with_options(**PAPER_OPTIONS).run(
        rows, measure="common_neighbors", since="2024-01-01", until="2024-07-01", half_life="30d"
    )
    assert (result.counts["dropped_before_since"], result.counts["dropped_after_until"]) == (1, 1)
    lines = dict(format_input_lines(result.record.statistics))
    assert lines["  dropped"] == "1 (1 at or after --until)"
    assert lines["  seen only"].startswith("1 (1 before --since)")
    assert result.scores["A", "B"] == 2
    assert [row for row in result.recommendations if row[0] == "u4"] == [("u4", "C", 1, pytest.approx(0.5), "A")]


@pytest.mark.parametrize(
    "option", [{"since": "2024-01-01"}, {"until": 1700000000}, {"half_life": "1w"}, {"duplicates": "last"}]
)
def test_time_options_are_rejected_without_a_time_column(duckdb_engine, option):
    with pytest.raises(InputError, match="needs times.*--time-col"):
        duckdb_engine.run(SMALL, **option)


@pytest.mark.parametrize("common_time", ["2024-01-31 12:00:00", "2024-01-31T12:00:00Z"])
@pytest.mark.parametrize(
    ("rare_time", "seconds"),
    [
        ("2024-01-31 13:00:00+01:00", 1_706_702_400),
        ("2024-01-31 13:00+01", 1_706_702_400),
        (" 2024-01-31 12:00:00.5 ", 1_706_702_400.5),
        ("2024-01-31", 1_706_659_200),
        ("1706702400", 1_706_702_400),
        ("NaT", None),
        ("0000-00-00 00:00:00", None),
        ("1970-01-01 00:00:00", 0),
        ("NULL", None),
        ("", None),
    ],
)
def test_rare_time_format_after_many_uniform_rows_is_parsed(duckdb_engine, common_time, rare_time, seconds):
    path = duckdb_engine.write_file(
        "data.csv", "time,user,item\n" + f"{common_time},a,x\n" * 400 + f",,\n{common_time},,\n{rare_time},b,y\n"
    )
    rows, counts = fetch_events(duckdb_engine, path)
    assert set(rows) == {("a", "x", 1, 1_706_702_400), ("b", "y", 1, seconds)}
    assert (counts["rows_read"], counts["dropped_no_user"]) == (402, 1)


@pytest.mark.parametrize("prefix", ["", "\n", ",,\n", "\ufeff"])
@pytest.mark.parametrize("repeated_header", ["", "user,item,time\n"])
def test_header_rows_among_uniform_times_are_skipped(duckdb_engine, prefix, repeated_header):
    rows = "a,x,2024-01-31 12:00:00\n" * 400
    events, counts = fetch_events(
        duckdb_engine, duckdb_engine.write_file("data.csv", f"{prefix}user,item,time\n{rows}{repeated_header}{rows}")
    )
    assert set(events) == {("a", "x", 1, 1_706_702_400)}
    assert counts["rows_read"] == 800


def write_times(harness, times):
    """Write a file with one user for each of `times`, and return its path."""
    return harness.write_file(
        "data.csv", "user,item,time\n" + "".join(f"u{n:04},x,{time}\n" for n, time in enumerate(times))
    )


@pytest.mark.parametrize("invalid_time", ["9999-12-31", "2099-01-01", "4102444800000"])
def test_time_years_after_few_others_is_invalid(duckdb_engine, invalid_time):
    path = write_times(duckdb_engine, ["2023-06-01", *["2024-01-01"] * 5, "2024-03-01", invalid_time])
    with pytest.raises(InputError, match=f"far beyond all the others.*{invalid_time}"):
        fetch_events(duckdb_engine, path)
    counts = fetch_events(duckdb_engine, path, max_bad_share=0.2)[1]
    assert (counts["dropped_stray_time"], counts["newest_time"]) == (1, TIMESTAMP.timestamp())
    assert fetch_events(duckdb_engine, path, until="2025-01-01")[1]["dropped_after_until"] == 1


def test_mistyped_year_is_an_outlier_but_resumed_activity_is_not(duckdb_engine):
    assert (
        fetch_events(duckdb_engine, write_times(duckdb_engine, ["2024-03-01"] * 2000 + ["2025-03-01"]))[1][
            "outlier_time_rows"
        ]
        == 1
    )
    assert (
        fetch_events(duckdb_engine, write_times(duckdb_engine, ["2024-03-01"] * 200 + ["2025-03-01"] * 5))[1][
            "outlier_time_rows"
        ]
        == 0
    )
    assert (
        fetch_events(duckdb_engine, write_times(duckdb_engine, ["0001-01-01"] * 9 + ["2024-03-01"]))[0][-1][3]
        == TIMESTAMP.timestamp()
    )


def test_since_duration_ends_at_until_or_the_newest_event(engine):
    path = write_times(engine, ["2024-01-01", "2024-02-19", "2024-02-20", "2024-03-01", "2999-01-01"])
    assert [row[0] for row in fetch_events(engine, path, since="10d", max_bad_share=0.2)[0]] == ["u0002", "u0003"]
    assert [row[0] for row in fetch_events(engine, path, since="1w", until="2024-02-20")[0]] == ["u0001"]


def test_since_duration_is_independent_of_the_decimal_separator(duckdb_engine):
    lines = ["user;item;rating;time", "a;x;1;2024-03-01", "b;x;1,5;2024-03-02", "c;x;1;2024-03-04"]
    assert [
        row[0]
        for row in fetch_events(duckdb_engine, duckdb_engine.write_file("data.csv", "\n".join(lines)), since="1d")[0]
    ] == ["c"]


@pytest.mark.parametrize(
    ("times", "has_dates"),
    [
        ([-2, -1, 0, 30], False),
        ([4_529.25, 45_293], False),
        # One of these is also a valid yyyyMMdd date.
        ([18_999_999, 20_240_100, 20_240_101, 20_249_999], False),
        ([1_700_000_000, 1_700_000_001], True),
    ],
)
def test_sequence_numbers_keep_their_order(duckdb_engine, times, has_dates):
    with open_events(duckdb_engine, write_times(duckdb_engine, times), time_col="time") as (_, _, events):
        assert events.has_dates is has_dates
    assert [
        row[3] for row in fetch_events(duckdb_engine, write_times(duckdb_engine, times), duplicates="last")[0]
    ] == times


@pytest.mark.parametrize("first", [1, 500_000])
def test_since_duration_requires_dates(duckdb_engine, first):
    with pytest.raises(InputError, match="--since needs dates.*sequence numbers"):
        fetch_events(duckdb_engine, write_times(duckdb_engine, [first, first + 1]), since="90d")


def test_small_number_among_dates_is_invalid_and_zero_is_blank(engine):
    path = write_times(engine, ["2024-03-01", "20240301", "1709251200", 45352, 0, "soon"])
    rows, counts = fetch_events(engine, path, max_bad_share=0.5)
    assert [row[3] for row in rows] == [TIMESTAMP.timestamp()] * 3 + [None]
    assert (counts["rows_without_time"], counts["dropped_bad_time"]) == (1, 2)


def test_times_that_do_not_match_the_time_format_are_invalid(duckdb_engine):
    rows = "".join(f"u,i{day},{day}/3/2024\n" for day in range(1, 16))
    with pytest.raises(InputError, match="3 of 15 rows.*1[345]/3/2024"):
        fetch_events(
            duckdb_engine, duckdb_engine.write_file("data.csv", f"user,item,date\n{rows}"), time_format="M/d/yyyy"
        )


def format_hourly_times(day_count):
    return [f"{TIMESTAMP + timedelta(hours=hour):%Y-%m-%d %H:%M:%S}" for hour in range(24 * day_count)]


@pytest.mark.parametrize("outliers", [["2024-03-20"], ["2024-05-15", "2024-12-03", "9999-12-31"]])
def test_isolated_future_times_do_not_move_the_reference_time(engine, outliers):
    path = write_times(engine, [*format_hourly_times(10), *outliers])
    reference_time = (TIMESTAMP + timedelta(days=10, hours=-1)).timestamp()
    rows, counts = fetch_events(engine, path, since="2d")
    assert len(rows) == 49 + len(outliers)
    assert max(row[3] for row in rows) == counts["newest_time"] == reference_time
    assert counts["outlier_time_rows"] == len(outliers)


def test_summary_counts_outlier_times(duckdb_engine):
    rows = [
        (f"u{index // 2}", "AB"[index % 2], 1, time)
        for index, time in enumerate([*format_hourly_times(10), "2024-10-03"])
    ]
    statistics = duckdb_engine.run(rows).record.statistics
    assert dict(format_input_lines(statistics))["  outliers"].startswith("1 rows")


def test_corrected_time_does_not_lower_the_newest_time(duckdb_engine):
    times = format_hourly_times(10)
    with open_events(duckdb_engine, write_times(duckdb_engine, [*times, "2024-10-03"])) as (_, _, misdated):
        assert (
            misdated.reference_time
            == fetch_events(duckdb_engine, write_times(duckdb_engine, [*times, "2024-03-10"]))[1]["newest_time"]
        )


@pytest.mark.parametrize("later_times", [["2024-03-12 09:00:00"], ["2024-03-25 09:00:00"] * 12])
def test_activity_after_a_gap_moves_the_reference_time(duckdb_engine, later_times):
    counts = fetch_events(duckdb_engine, write_times(duckdb_engine, [*format_hourly_times(10), *later_times]))[1]
    assert counts["newest_time"] == datetime.fromisoformat(f"{later_times[0]}Z").timestamp()


@pytest.mark.parametrize("time", ["10/03/2024 10:00", "24-01-31 12:00:00", "infinity", "epoch"])
def test_minority_of_unreadable_times_is_an_error(duckdb_engine, time):
    path = write_times(duckdb_engine, ["2024-03-01 12:00:00"] * 400 + [time])
    with pytest.raises(InputError, match=f"1 of 401 rows.*{time}.*--time-format"):
        fetch_events(duckdb_engine, path)


def test_zone_abbreviations_convert_to_utc(any_mode):
    times = [
        "2024-02-29 19:00:00 EST", "2024-02-29 20:00:00 EDT", "2024-03-01 00:00:00", "2024-03-01 02:00 CEST",
        "2024-03-01 00:00:00 GMT", "2024-02-29T17:00:00.000PDT", "2024-03-01 01:00:00 +0100 BST",
        "2024-03-01 01:00:00 Europe/Paris", "2024-03-01 00:00:00.0", "2024/03/01 09:00:00 jst",
    ]  # fmt: skip
    assert [row[3] for row in fetch_events(any_mode, write_times(any_mode, times))[0]] == [TIMESTAMP.timestamp()] * len(
        times
    )


@pytest.mark.parametrize(
    ("date", "options"), [("2024-03-01", {}), ("1/3/2024", {"time_format": "d/M/yyyy HH:mm:ss z"})]
)
def test_ambiguous_zone_abbreviation_is_an_error(engine, date, options):
    path = write_times(engine, [f"{date} 00:00:00 GMT", f"{date} 02:00:00 CEST", f"{date} 01:00:00 BST"])
    with pytest.raises(InputError, match="1 of 3 rows.*abbreviation BST"):
        fetch_events(engine, path, **options)
    assert [row[3] for row in fetch_events(engine, path, max_bad_share=0.5, **options)[0]] == [
        TIMESTAMP.timestamp()
    ] * 2


@pytest.mark.parametrize("name", ["t_dat", "unixReviewTime", "purchased_at", "order_timestamp", "event_ts"])
def test_time_column_is_detected_by_name(duckdb_engine, name):
    path = duckdb_engine.write_file("data.csv", f"user,item,{name}\nu,x,1709251200\n")
    assert fetch_events(duckdb_engine, path)[0][0][3] == TIMESTAMP.timestamp()


@pytest.mark.parametrize("time", ["1/3/2024", "2024-03-01", 1_709_251_200, TIMESTAMP])
def test_summary_names_an_unused_column_of_times(engine, time):
    path = engine.create_source([("u", "x", 12, time)], ("user", "item", "store", "fecha"))
    assert fetch_events(engine, path)[1]["notes"]["times"] == "are not used; to use column 'fecha', pass --time-col"
    assert "times" not in fetch_events(engine, path, time_col="none")[1]["notes"]


def test_spreadsheet_serial_dates_are_dates(engine):
    path = engine.write_file("data.csv", "user,item,date\nu,x,45352\nv,x,45353.25\nw,x,45300\nz,x,\n")
    rows, counts = fetch_events(engine, path, since="30d")
    assert [row[3] - TIMESTAMP.timestamp() for row in rows] == [0, 30 * 3600]
    assert "serial dates" in counts["notes"]["times"]
