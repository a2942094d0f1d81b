"""Numbers rows in order without passing all of them through a single Spark task."""

from collections.abc import Sequence

from ssnm_sql.engines.spark.engine import SparkEngine
from ssnm_sql.templating.query import Query, Rows
from ssnm_sql.workspace import Workspace

# Up to this many input rows, a single task is faster than a second statement.
MAX_SINGLE_TASK_ROWS = 10_000_000


def number_rows(
    workspace: Workspace,
    source: Query,
    number_column: str = "key",
    order_columns: Sequence[str] = ("id",),
    payload_columns: Sequence[str] = (),
    first_number: int = 0,
) -> Rows:
    """Return the rows of `source`, whose `number_column` counts from `first_number` in the order of `order_columns`.

    `payload_columns` are the other columns of `source`.
    """
    engine = workspace.engine
    if not isinstance(engine, SparkEngine) or engine.sizing.row_count <= MAX_SINGLE_TASK_ROWS:
        return source
    columns = [*order_columns, *payload_columns]
    partitions = Query(
        "range_partitions",
        source=source,
        partition_count=engine.sizing.get_partition_count(),
        order_columns=order_columns,
        columns=columns,
    )
    return Query(
        "numbered_partitions",
        range_partitions=workspace.materialize(partitions),
        number_column=number_column,
        first_number=first_number,
        order_columns=order_columns,
        columns=columns,
    )
