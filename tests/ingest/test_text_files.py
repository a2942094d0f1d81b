"""Every variant of delimited text yields the expected events, or an error that names the cause."""

import csv
import gzip
import io
import json
import random
from contextlib import suppress

import pytest
from support.samples import DECIMAL_COMMA_ROWS, EXPECTED_EVENTS, HEADER, ROWS, fetch_events, format_delimited

from ssnm_sql import InputError
from ssnm_sql.ingest import locating

TEXT_VARIANTS = {
    "comma": format_delimited(),
    "tab": format_delimited("\t"),
    "semicolon": format_delimited(";"),
    "pipe": format_delimited("|"),
    "hive": format_delimited("\x01", ROWS),
    "space": format_delimited(" "),
    "aligned": format_delimited(" ", field_format="{:>12}"),
    "double colon": format_delimited("::", ROWS),
    "no header": format_delimited(",", ROWS),
    "BOM and no header": "\ufeff" + format_delimited(",", ROWS),
    "BOM and CRLF": "\ufeff" + format_delimited(end="\r\n"),
    "mixed line ends": format_delimited(rows=[HEADER], end="\r\n")
    + format_delimited(rows=ROWS[:2])
    + format_delimited(rows=ROWS[2:], end="\r\n"),
    "bare CR": format_delimited(rows=[(*row, "note") for row in (HEADER, *ROWS)], end="\r"),
    "no last line end": format_delimited().rstrip(),
    "quoted": format_delimited(field_format='"{}"'),
    "quoted with mixed line ends": format_delimited(rows=[HEADER], field_format='"{}"')
    + format_delimited(rows=ROWS, field_format='"{}"', end="\r\n"),
    "underlined header": format_delimited(rows=[HEADER, ["-----"] * 4, *ROWS]),
    "blank rows": "\n" + format_delimited(end="\n\n,,,\n"),
    "title": "Ratings export,,,\nAs of 1 May, by user\n\n" + format_delimited(),
    "title and no header": "Ratings export\n" + format_delimited(";", ROWS),
    "spreadsheet hint": "sep=;\n" + format_delimited(";"),
    "padded": format_delimited(field_format=" {}\u00a0 "),
    "decimal commas": format_delimited(";", DECIMAL_COMMA_ROWS),
    "decimal commas and no header": format_delimited(";", DECIMAL_COMMA_ROWS[1:]),
    "quoted decimal commas": format_delimited(",", DECIMAL_COMMA_ROWS, field_format='"{}"'),
    "extra columns": format_delimited(
        rows=[("note", *HEADER[::-1], "x"), *(('"a, ""b"""', *row[::-1], "") for row in ROWS)]
    ),
    "many columns": format_delimited(rows=[(*"abcdefgh", *HEADER), *((*['"a,b"'] * 8, *row) for row in ROWS)]),
    "line break in a field": format_delimited(rows=[("note", *HEADER), *(('"two\nlines"', *row) for row in ROWS)]),
    "title and a line break": "Export\n"
    + format_delimited(rows=[(*HEADER, "note"), *((*row, '"a\nb"') for row in ROWS)]),
    "line break in the header": format_delimited(
        rows=[(*HEADER, '"a\nnote"'), *((*row, "") for row in ROWS)], end="\r\n"
    ),
    "line breaks and mixed line ends": format_delimited(rows=[("note", *HEADER)], end="\r\n")
    + format_delimited(rows=[('"a\nb"', *row) for row in ROWS[:2]])
    + format_delimited(rows=[("", *ROWS[2])], end="\r\n"),
    "line breaks and bare CR": format_delimited(
        rows=[("note", *HEADER), *(('"a\nb"', *row) for row in ROWS)], end="\r"
    ),
    "quoted after a space": format_delimited(
        ", ", [(*HEADER, "note"), *((*row, "a,b") for row in ROWS)], field_format='"{}"'
    ),
    "short rows and a line break": format_delimited(rows=[(*HEADER, "note"), *ROWS[:2], (*ROWS[2], '"a\nb"')]),
    "quoted between spaces": format_delimited(" ", field_format='"{}"'),
    "wide title": "Ratings, by user, by item, by day, as of 1 May, 2024, draft, v2, final\n" + format_delimited(),
    "typed header": format_delimited(
        "\t", [("user_id:token", "item_id:token", "rating:float", "timestamp:float"), *ROWS]
    ),
    "trailing delimiter": format_delimited(end=",\n"),
    "repeated header": format_delimited(rows=[HEADER, ROWS[0], HEADER, *ROWS[1:]]),
    "other spellings": format_delimited(rows=[("Customer ID", "PRODUCT_ID", "Weight", "TimeStamp"), *ROWS]),
}


@pytest.mark.parametrize("variant", TEXT_VARIANTS)
def test_text_variant_yields_expected_events(parser, variant):
    if parser.name == "spark" and "bare CR" in variant:
        with pytest.raises(InputError, match="--max-bad-share"):
            fetch_events(parser, parser.write_file("data.dat", TEXT_VARIANTS[variant]))
        return
    rows, counts = fetch_events(parser, parser.write_file("data.dat", TEXT_VARIANTS[variant]))
    assert rows == EXPECTED_EVENTS
    assert counts["rows_read"] == 3


@pytest.mark.parametrize("encoding", ["latin-1", "utf-16"])
def test_encoding_option_is_required_for_latin1_and_utf16(parser, encoding):
    path = parser.write_file("data.csv", format_delimited(end="\r\n").encode(encoding))
    assert fetch_events(parser, path, encoding=encoding)[0] == EXPECTED_EVENTS
    with pytest.raises(InputError, match="--encoding"):
        fetch_events(parser, path)


@pytest.mark.parametrize(("encoding", "item"), [("cp1252", "5 € \u201cmug\u201d"), ("shift_jis", "表示")])
def test_encoding_option_accepts_any_python_codec(engine, encoding, item):
    path = engine.write_file("data.csv", f"user;item\r\nu;{item}\r\n".encode(encoding))
    assert fetch_events(engine, path, encoding=encoding)[0] == [("u", item, 1, None)]


@pytest.mark.parametrize("seed", range(40))
@pytest.mark.slow
def test_csv_module_output_round_trips(duckdb_engine, seed):
    generator = random.Random(seed)

    def generate_text(alphabet):
        return "".join(generator.choices(alphabet, k=generator.randrange(7)))

    # Ids are trimmed, so these start and end with characters that are not padding.
    characters = ['"', '"', " ", " ", ",", ";", "\t", "|", "\\", "'", "é", "a", "#"]
    rows = [
        (
            generate_text([*characters, "\n", "\r\n"]),
            f"{generate_text(characters[:2])}u{generate_text(characters)}{index}",
            f"{index}{generate_text(characters)}i{generate_text(characters[:2])}",
            index / 4,
        )
        for index in range(generator.choice([5, 400]))
    ]
    order = generator.sample(range(4), 4)
    output = io.StringIO()
    csv.writer(
        output,
        delimiter=generator.choice(",;\t|"),
        quoting=generator.choice([csv.QUOTE_MINIMAL, csv.QUOTE_ALL, csv.QUOTE_NONNUMERIC]),
        lineterminator=generator.choice(["\n", "\r\n"]),
    ).writerows([row[index] for index in order] for row in [("note", "user", "item", "rating"), *rows])
    assert fetch_events(duckdb_engine, duckdb_engine.write_file("data.csv", output.getvalue()))[0] == sorted(
        (*row[1:], None) for row in rows
    )


@pytest.mark.parametrize(
    "row", ["b ,y,2", "b,\ty,2", "b,y\u00a0,2", '"b\r","y",2', '"b","y",2', "b,y,2\nnull,y,2", "b,y,2\nc,y,1_0"]
)
def test_irregular_row_after_sample_is_cleaned(duckdb_engine, row):
    path = duckdb_engine.write_file("data.csv", "user_id,item_id,value\n" + "a,x,1\n" * 400 + row)
    assert set(fetch_events(duckdb_engine, path, max_bad_share=0.01)[0]) == {("a", "x", 1, None), ("b", "y", 2, None)}


def test_invalid_byte_after_sample_is_rejected(parser):
    path = parser.write_file("data.csv", b"user,item\n" + b"a,b\n" * 9000 + "é,b\n".encode("latin-1"))
    with pytest.raises(InputError, match="--encoding"):
        fetch_events(parser, path)


def test_gzipped_csv_and_json_lines_are_read(parser):
    lines = "".join(
        json.dumps({"user_id": user, "item_id": item, "rating": float(value), "ts": int(time)}) + "\n"
        for user, item, value, time in ROWS
    )
    assert fetch_events(parser, parser.write_file("a.jsonl.gz", gzip.compress(lines.encode())))[0] == EXPECTED_EVENTS
    assert (
        fetch_events(parser, parser.write_file("a.csv.gz", gzip.compress(format_delimited().encode())))[0]
        == EXPECTED_EVENTS
    )
    with pytest.raises(InputError, match="Cannot read"):
        fetch_events(parser, parser.write_file("b.jsonl", lines * 200 + "{oops\n"))


def test_json_records_on_one_line_are_not_merged(parser):
    record = '{"user_id": "u", "item_id": "}{"}'
    assert len(fetch_events(parser, parser.write_file("a.jsonl", f"{record}\n"))[0]) == 1
    with suppress(InputError):
        assert len(fetch_events(parser, parser.write_file("b.jsonl", f"{record}\n" * 400 + record * 2))[0]) == 402


def test_corrupt_gzip_file_is_rejected(parser):
    compressed = gzip.compress(b"user,item\n" + b"u,x\n" * 50_000 + b"v,Y\n", compresslevel=0)
    with pytest.raises(InputError, match="corrupt|Cannot read"):
        fetch_events(parser, parser.write_file("a.csv.gz", compressed.replace(b"v,Y", b"v,Z")))


def test_directory_files_may_differ_in_layout(parser):
    parser.write_file("in/a.csv", format_delimited(rows=[HEADER, ROWS[0]]))
    parser.write_file("in/b [1].csv", format_delimited(";", [row[::-1] for row in (HEADER, ROWS[1])]))
    parser.write_file("in/c,{d}.csv", format_delimited(rows=[HEADER, ROWS[2]]))
    parser.write_file("in/_SUCCESS", "")
    parser.write_file("in/.a.csv.crc", b"\0\1")
    assert fetch_events(parser, parser.directory / "in")[0] == EXPECTED_EVENTS
    assert len(fetch_events(parser, parser.directory / "in" / "[ab]*.csv")[0]) == 2


def test_remote_uri_is_sampled_through_spark(spark, monkeypatch):
    monkeypatch.setattr(locating, "_find_local_matches", lambda location: [])
    spark.write_file("in/day=1/a b.csv", "\ufeffA title\n" + format_delimited(";", DECIMAL_COMMA_ROWS, end="\r\n"))
    assert fetch_events(spark, (spark.directory / "in").as_uri(), where="day = 1")[0] == EXPECTED_EVENTS
