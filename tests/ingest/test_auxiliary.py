"""Tests of auxiliary inputs: id lists, names, item catalogs and ranked lists."""

from contextlib import contextmanager
from decimal import Decimal

import pytest
from support.samples import open_events

from ssnm_sql import InputError
from ssnm_sql.ingest.auxiliary import read_ids, read_item_catalog, read_names
from ssnm_sql.model.keys import assign_keys


@contextmanager
def open_integer_input(harness):
    """Yield a workspace, and the options, columns and keys of an input with integer ids."""
    with open_events(harness, [(1, 10), (2, 11)]) as (workspace, options, events):
        yield workspace, (options, events.columns, assign_keys(workspace, events.rows))


def fetch_columns(workspace, columns, rows, condition="true"):
    """Return `columns` of the `rows` that meet `condition`, sorted."""
    query = f"select {columns} from (\n{workspace.render_query(rows)}\n) where {condition}"
    return sorted(tuple(row.values()) for row in workspace.engine.fetch_rows(query))


@pytest.mark.parametrize("is_text", [True, False])
def test_item_catalog_keeps_its_columns(engine, is_text):
    source = engine.create_source(
        [(10, "cups", Decimal("1200.5")), (12, None, Decimal(3))], ("sku", "Aisle Name", "price")
    )
    if is_text:
        source = engine.write_file("items.csv", 'sku;Aisle Name;price\n10; cups ;"1.200,5"\n12;;3\n')
    with open_integer_input(engine) as (workspace, input_arguments):
        item_catalog = read_item_catalog(workspace, str(source), *input_arguments)
        assert [column.name for column in item_catalog.columns] == ["sku", "Aisle Name", "price"]
        fields = (
            item_catalog.get_text_column("aisle_name", "--max-per"),
            item_catalog.get_number_column("price", "--boost"),
        )
        columns = ", ".join(["item_id", *(field.sql("spark") for field in fields)])
        assert fetch_columns(workspace, columns, item_catalog.rows) == [(10, "cups", 1200.5), (12, None, 3)]
        assert fetch_columns(
            workspace, "item_id", item_catalog.rows, item_catalog.bind_condition("price > 20").sql("spark")
        ) == [(10,)]
        with pytest.raises(InputError, match="--items-where names an unknown column 'prize'"):
            item_catalog.bind_condition("prize > 1")
        with pytest.raises(InputError, match="no column 'brand' .--max-per"):
            item_catalog.get_text_column("brand", "--max-per")


def test_read_ids_accepts_ranked_files_and_python_lists(duckdb_engine):
    roles = ("user", "item", "rank")
    with open_integer_input(duckdb_engine) as (workspace, input_arguments):
        for source in (str(duckdb_engine.write_file("lists.csv", "rank,item_id,user_id\n2,11,1\n")), [(1, 11, 2)]):
            assert fetch_columns(
                workspace, "user_id, item_id, rank", read_ids(workspace, source, roles, *input_arguments)
            ) == [(1, 11, 2)]
        assert fetch_columns(workspace, "item_id", read_ids(workspace, [10, "11"], ["item"], *input_arguments)) == [
            (10,),
            (11,),
        ]
        trailing_comma_file = str(duckdb_engine.write_file("items.csv", "item_id,\n10,\n"))
        assert fetch_columns(
            workspace, "item_id", read_ids(workspace, trailing_comma_file, ["item"], *input_arguments)
        ) == [(10,)]
        assert fetch_columns(workspace, "item_id", read_ids(workspace, [], ["item"], *input_arguments)) == []
        with pytest.raises(InputError, match="no rank"):
            read_ids(workspace, [(1, 11, "first")], roles, *input_arguments)
        with pytest.raises(InputError, match="Expected the columns user_id and item_id and rank"):
            read_ids(
                workspace,
                str(duckdb_engine.write_file("pairs.csv", "user_id,item_id\n1,11\n")),
                roles,
                *input_arguments,
            )


@pytest.mark.parametrize(
    "content",
    [
        'ISBN,Book-Title,Year\n10,"""Rocky"" 2",1979\n',
        'item_id:token\ttitle:token_seq\n10\t"Rocky" 2\n',
        '"id"\t"name"\n"10"\t"""Rocky"" 2"\n',
        '10::"Rocky" 2::Drama\n11::Heat::Crime\n',
    ],
)
def test_read_names_parses_common_formats(duckdb_engine, content):
    with open_integer_input(duckdb_engine) as (workspace, _):
        assert read_names(workspace, str(duckdb_engine.write_file("names.dat", content)), "utf-8", ["10"]) == {
            "10": '"Rocky" 2'
        }


def test_names_file_without_a_name_column_is_rejected(duckdb_engine):
    with (
        open_integer_input(duckdb_engine) as (workspace, _),
        pytest.raises(InputError, match="Expected the columns item_id and name"),
    ):
        read_names(workspace, str(duckdb_engine.write_file("names.csv", "item_id,caption\n10,Cup\n")), "utf-8", ["10"])


@pytest.mark.parametrize(
    ("codec", "cause"), [("utf-8", "is UTF-8, and read as cp1252"), ("utf-8-sig", "marked as UTF-8")]
)
def test_files_in_two_encodings_are_rejected(engine, codec, cause):
    orders = "user,item\nu,café\nu,tea\nv,café\nv,tea\n"
    cp1252_file, utf8_file = (
        engine.write_file("a.csv", orders.encode("cp1252")),
        engine.write_file("b.csv", orders.encode(codec)),
    )
    for source, excluded in ((cp1252_file, utf8_file), (utf8_file, cp1252_file)):
        with pytest.raises(InputError, match=f"b.csv.*{cause}.*one encoding"):
            engine.run(source, exclude=excluded, encoding="cp1252")


def test_encoding_check_ignores_columns_other_than_ids(duckdb_engine):
    orders = duckdb_engine.write_file("a.csv", "user,item\nRené,mug\nRené,tea\nZoé,mug\nZoé,tea\n".encode("cp1252"))
    item_catalog = duckdb_engine.write_file("items.csv", "item,name\nmug,Café mug\ntea,Thé\n")
    assert duckdb_engine.run(orders, items=item_catalog, encoding="cp1252").counts["showable_matched"] == 2
