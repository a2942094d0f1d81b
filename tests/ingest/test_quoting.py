"""Quoted fields are parsed, and invalid quotes never cause silent data loss."""

import os

import pytest
from support.samples import fetch_events, format_delimited

from ssnm_sql import InputError


@pytest.mark.parametrize("preceding_row_count", [0, 400])
@pytest.mark.parametrize("field", ['"Rocky" 2', '"a" "b"', '   "a"', '\t"a"', '"open'])
def test_malformed_quote_is_rejected_inside_and_after_sample(duckdb_engine, preceding_row_count, field):
    path = duckdb_engine.write_file(
        "data.csv", "user,item,note\n" + 'u,x,"two\nlines"\n' * preceding_row_count + f"v,{field},\nw,x,\n"
    )
    with pytest.raises(InputError, match=f"Line {2 * preceding_row_count + 2} of .*data.csv.*--no-quotes"):
        fetch_events(duckdb_engine, path, max_bad_share=0.5)
    assert ("v", field.strip(), 1, None) in fetch_events(duckdb_engine, path, quotes=False)[0]


def test_parser_rejects_misplaced_quote_and_accepts_inch_mark(parser):
    with pytest.raises(InputError, match="--no-quotes"):
        fetch_events(parser, parser.write_file("a.csv", 'user,item\nu,"Rocky" 2\n'))
    assert fetch_events(parser, parser.write_file("b.csv", 'user,item\nu,12" pan\n'))[0] == [("u", '12" pan', 1, None)]


def test_backslash_escaped_quotes_require_option(parser):
    path = parser.write_file("data.csv", '"user";"item";"note"\n"u";"x";"a"\n"v";"7\\"";"b"\n')
    with pytest.raises(InputError, match="--backslash-quotes"):
        fetch_events(parser, path)
    assert [row[1] for row in fetch_events(parser, path, backslash_quotes=True)[0]] == ["x", '7"']


def test_unclosed_quote_is_rejected_despite_max_bad_share(parser):
    lines = ["user,item,note", *(f"u{index},x,{chr(34) * (index == 500)}fine" for index in range(1000))]
    with pytest.raises(InputError, match="unclosed.*u500"):
        fetch_events(parser, parser.write_file("data.csv", "\n".join(lines)), max_bad_share=0.5)


def test_unclosed_quote_before_quoted_field_is_rejected(duckdb_engine):
    path = duckdb_engine.write_file("data.csv", 'user,note,item\ninvalid_row,"open,x\nv,"a note",y\nw,fine,z\n')
    with pytest.raises(InputError, match="unclosed.*invalid_row"):
        fetch_events(duckdb_engine, path)
    path = duckdb_engine.write_file("fine.csv", 'user,note,item\nu,"""Good, yes,\nreally,"" she said",x\n')
    assert fetch_events(duckdb_engine, path)[0] == [("u", "x", 1, None)]


@pytest.mark.parametrize("note", ["fine", '"two\nlines"'])
def test_unclosed_quote_in_one_of_many_files_is_rejected(duckdb_engine, note):
    for day in range(2 * os.cpu_count() + 1):
        duckdb_engine.write_file(f"in/{day}.csv", f"user,item,note\nu{day},x,{note}\n")
    assert len(fetch_events(duckdb_engine, duckdb_engine.directory / "in")[0]) == day + 1
    duckdb_engine.write_file("in/last.csv", 'user,item,note\nu,x,fine\ninvalid_row,x,"open\nv,x,fine\nw,x,fine\n')
    with pytest.raises(InputError, match="unclosed.*invalid_row"):
        fetch_events(duckdb_engine, duckdb_engine.directory / "in")


@pytest.mark.slow
def test_unclosed_quote_beyond_parser_buffer_is_rejected(duckdb_engine):
    row = f"u,x,{'fine' * 100}\n"
    path = duckdb_engine.write_file(
        "data.csv", "user,item,note\n" + row * 400 + 'invalid_row,x,"open\n' + row * 150_000
    )
    with pytest.raises(InputError, match="unclosed.*invalid_row"):
        fetch_events(duckdb_engine, path)


@pytest.mark.parametrize(("delimiter", "encoding"), [("\t", "utf-8"), ("::", "latin-1")])
def test_no_quotes_option_reads_quotes_as_literal_characters(parser, delimiter, encoding):
    rows = [("user", "item", "note"), ("u", '"Weird', '"Great'), ("v", '"x"', "fine"), ("w", "x", "fine")]
    path = parser.write_file("data.dat", format_delimited(delimiter, rows))
    events = fetch_events(parser, path, quotes=False, encoding=encoding)[0]
    assert [row[:2] for row in events] == [row[:2] for row in rows[1:]]


def test_quotes_that_enclose_rows_require_quotes_option(engine):
    path = engine.write_file("data.csv", 'user,item,note\nu,x,"Great\nv,x,ok\nw,x,ok\nz,x,about 12"\n')
    with pytest.raises(InputError, match="--no-quotes.*--quotes"):
        fetch_events(engine, path)
    assert fetch_events(engine, path, quotes=True)[0] == [("u", "x", 1, None)]
