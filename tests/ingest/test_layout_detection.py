"""Invalid or ambiguous text files are rejected with the cause, and explicit options resolve the ambiguity."""

import gzip

import pytest
from support.samples import fetch_events

from ssnm_sql import InputError


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "empty"),
        ("user,item\n", "no rows"),
        ("a,b,c\n1,2,3\n", "--user-col.*a, b, c.*--no-header"),
        ("kunde,artikel\nk1,a1\nk2,a1\n", "--user-col"),
        ("customer_id,visitor_id,item_id\n1,2,3\n", "could be customer_id or visitor_id"),
        ("1,2,1700000000\n", "--time-col 3 or --value-col 3"),
        ("1,2,a|b\n3,4,c|d\n", "--delimiter"),
        ("0,1,2\n101,7,4\n", "column numbers.*--no-header"),
        (",0,1\n0,101,7\n", "column numbers.*--no-header"),
        (gzip.compress(b"user,item\n1,2\n", mtime=0), "gzipped"),
        ("1~2\n3~4\n", "one column.*--delimiter"),
        ("user,item,rating\n1,2,good\n", "not a number.*rating='good'.*--max-bad-share"),
        ("user,item,rating\n1,2,4,5\n", "more fields than columns"),
        ('user,item,rating\n1,2,"1,234"\n', "1,234.*--decimal"),
        ("user;item;rating\n1;2;1.234\n1;3;17\n", r"1\.234.*--decimal"),
        ('user,item,rating\n1,2,3\n1,"3,4\n2,2,5\n3,3,3\n', "quote"),
        ("user,item\n,1\n", "None of the 1 rows.*1 no user"),
        ("3,1.5,-2.5,99\n2,99,3.5,1.5\n", "Column 2 contains fractions"),
        ("7,4,5,3,1\n8,2,2,4,5\n", "Column 4 contains small numbers"),
        ("2024-01-31,u1,i1\n2024-02-01,u2,i1\n", "Column 1 contains timestamps.*--user-col"),
        ("1700000000,5,77\n1700000060,5,78\n", "Column 1 contains timestamps"),
        ('user,note,item\nu,"PIPE,x\nv,FRAME 7",y\n', "unclosed"),
        ('user,item,note\nu,x,"PIPE\nv,x,cup\nw,y,FRAME 7"\n', "unclosed"),
        ("user,item,note,rating\nu,x,a,1\nv,84,", "truncated.*item='84'"),
        ("user,item\nu,5.01235E+12\n", "spreadsheet has rounded"),
        ("user,item\nu,x\n".encode("utf-16"), "appears to be UTF-16. Pass --encoding utf-16"),
        ("1,51,700,pv,1600000000\n2,52,12,buy,1600000001\n", "Column 4 contains text.*--user-col"),
        ("u1,buy,pan\nu1,view,cup\nu2,view,pan\n", "Column 2 contains actions.*--item-col 3"),
        ("milk,eggs,oil\noil,milk,\neggs,salt,milk\n", "one interaction per row"),
        ("sea salt,eggs,oil\nmilk\noil\noil,milk\neggs\n", "one interaction"),
        ("Artikel,Kunde\ncup,ann\npan,ann\ncup,bob\npan,bob\n", "data or a header.*--no-header"),
        ("user,item\nu,\"['a', 'b']\"\n", "contains lists"),
        ("a,x,,1700000000\n" * 400 + "a,y,5,1700000000\n", "more fields than columns"),
        ("user item rating time\na x 4 1700000000\na y  1700000000\n", "--max-bad-share"),
        ("user,item\n" + "a,x\n" * 400 + "b,y,1,2,3,4,5\n", "Line 402 of .* far more fields"),
        ("user,item\n" + "a,x\n" * 400 + "b," + "y" * 3_000_000, "a line of over 2,000,000"),
        ("0 1 2 3 4 5\n1 7 8\n2 1 2 3 4\n3 1 2 3\n", "one interaction per row"),
    ],
    ids=lambda value: str(value)[:40],
)
def test_invalid_or_ambiguous_file_error_names_cause(duckdb_engine, content, message):
    with pytest.raises(InputError, match=message):
        fetch_events(duckdb_engine, duckdb_engine.write_file("data.csv", content))


def test_explicit_options_resolve_ambiguity(engine):
    path = engine.write_file("data.csv", "user~item~rating\n1~2~1,234\n")
    assert fetch_events(engine, path, delimiter="~", decimal=".")[0][0][2] == 1234
    assert fetch_events(engine, path, delimiter="~", decimal=",")[0][0][2] == 1.234
    assert fetch_events(engine, engine.write_file("names.csv", "user,item\n"), header=False)[0] == [
        ("user", "item", 1, None)
    ]


def test_explicit_positions_ignore_other_columns_of_unexpected_type(duckdb_engine):
    path = duckdb_engine.write_file("data.csv", "1,51,700,pv,1600000000\n")
    assert fetch_events(duckdb_engine, path, user_col=1, item_col=2)[0] == [("1", "51", 1, None)]
    assert fetch_events(duckdb_engine, path, user_col=1, item_col=2, time_col=5)[0] == [("1", "51", 1, 1.6e9)]


def test_matrix_error_truncates_column_list(duckdb_engine):
    items = [f"film-{number}" for number in range(2000)]
    with pytest.raises(InputError, match="2,001 columns.*one interaction per row") as error:
        fetch_events(
            duckdb_engine, duckdb_engine.write_file("data.csv", f"user_id,{','.join(items)}\nu{',4' * 2000}\n")
        )
    assert len(str(error.value)) < 1000
