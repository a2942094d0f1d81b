"""Compiles the query that scores the pairs of a top-k join.

The query must be a chain of SELECTs over the pairs, with one GROUP BY on the two keys. The code for everything below
that GROUP BY runs once per pair, and the code for everything above it once per group. A relation that is joined on one
of the keys is a lookup. The SQL engine evaluates the lookups and the scalar subqueries, so they may contain any SQL.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache, partial

from sqlglot import exp

from ssnm_sql.kernel.aggregates import PAIR_COUNT, Aggregates
from ssnm_sql.kernel.expressions import FunctionBody, Kind, Translator, Value, build_unsupported_error
from ssnm_sql.kernel.program import MISSING_VALUE, NULL_VALUE, KernelError, Side, read_source

# The first slot of each side's array holds its keys.
KEYS: Mapping[Side, Value] = {side: Value(f"{side}_slots[{side}_index, 0]", "integer") for side in ("left", "right")}
SELECT_CLAUSES = {"expressions", "from_", "joins", "where", "group", "having", "hint"}
# The columns that the query must return.
OUTPUT_COLUMNS = ("sort_key", "score", "detail", "weight")
SOURCE_TEMPLATE = """{loops}

STATE_WIDTH = {state_width}


@compile_inline
def accumulate_pair(state, left_index, right_index, join_key, left_payload, left_row, right_payload, right_row,
                    left_slots, right_slots, scalars):
    {pair_lines}


@compile_inline
def score_group(state, left_index, right_index, left_slots, right_slots, scalars):
    {group_lines}


rank_rows = compile_function(rank_rows)
"""

# Returns the kind of each column of a query, or None for a type that the kernel cannot represent.
DescribeQuery = Callable[[exp.Select], Mapping[str, Kind | None]]


@dataclass(frozen=True)
class PairTable:
    """The name and the columns of the table of joined pairs, which the kernel generates itself."""

    name: str
    join_key: str
    left_key: str
    right_key: str
    left_payload: Sequence[str]
    right_payload: Sequence[str]


@dataclass
class LookupQuery:
    """A relation that is joined on the key of `side`."""

    query: exp.Select
    key_column: str
    side: Side
    # True for a semi-join or an anti-join, in which duplicate keys have no effect.
    is_filter: bool
    # By column: its slot. None is a constant column, for a lookup of which only the keys are used.
    slots: dict[str | None, int] = field(default_factory=dict)
    text_columns: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class CompiledQuery:
    """The source code of a kernel, and the queries whose results it reads."""

    source: str
    lookups: Sequence[LookupQuery]
    scalars: Sequence[exp.Subquery]


@dataclass(frozen=True)
class Field:
    """A column of a relation. Its code is generated on first use, so an unused column may contain any SQL."""

    table: str
    name: str
    get_value: Callable[[], Value]


def compile_query(query: exp.Select, pairs: PairTable, describe_query: DescribeQuery) -> CompiledQuery:
    """Compile `query`, which reads `pairs` and returns OUTPUT_COLUMNS. Raise KernelError if that is not possible."""
    return _Compiler(pairs, describe_query).compile(_inline_ctes(query.copy(), {}))


def _inline_ctes(query: exp.Query, outer_ctes: Mapping[str, exp.Query]) -> exp.Query:
    """Replace each reference to a CTE of `query`, or to one of `outer_ctes`, with a subquery."""
    ctes = dict(outer_ctes)
    for cte in query.ctes:
        if cte.alias_column_names:
            raise build_unsupported_error(cte)
        ctes[cte.alias.lower()] = _inline_ctes(cte.this, ctes)
    query.set("with_", None)
    if nested_with := query.find(exp.With):
        raise build_unsupported_error(nested_with)
    for table in list(query.find_all(exp.Table)):
        if not table.db and table.name.lower() in ctes:
            table.replace(ctes[table.name.lower()].subquery(exp.to_identifier(table.alias_or_name, quoted=True)))
    return query


def _find_field(fields: Sequence[Field], column: exp.Expr) -> Field | None:
    name, table = column.name.lower(), column.text("table").lower()
    return next((entry for entry in fields if entry.name == name and table in ("", entry.table)), None)


class _Compiler:
    def __init__(self, pairs: PairTable, describe_query: DescribeQuery) -> None:
        self.pairs = pairs
        self.describe_query = describe_query
        self.pair_body, self.group_body = FunctionBody(), FunctionBody()
        self.aggregates: Aggregates | None = None
        self.lookups: list[LookupQuery] = []
        self.scalars: list[exp.Subquery] = []
        # These are applied last, when it is known which column of each lookup is loaded anyway.
        self.group_filters: list[Callable[[], None]] = []

    @property
    def body(self) -> FunctionBody:
        """The function to which the SELECT that is being compiled belongs."""
        return self.group_body if self.aggregates else self.pair_body

    def compile(self, query: exp.Query) -> CompiledQuery:
        fields = {entry.name: entry for entry in self._compile_select(query)}
        if not self.aggregates:
            raise KernelError("the query does not group the pairs")
        outputs = {name: fields[name].get_value() for name in OUTPUT_COLUMNS}
        if any(fields[f"{side}_key"].get_value() != key for side, key in KEYS.items()):
            raise KernelError("the query changes the keys of the pairs")
        if outputs["detail"].kind != "integer":
            raise KernelError("the query returns a fraction in an integer column")
        for apply_join_filter in self.group_filters:
            apply_join_filter()
        results = ", ".join(f"({NULL_VALUE!r} if {value.is_null} else {value.code})" for value in outputs.values())
        source = SOURCE_TEMPLATE.format(
            loops=read_source("loops.py"),
            state_width=self.aggregates.slot_count,
            pair_lines="\n    ".join([*self.pair_body.lines, f"return np.uint64({PAIR_COUNT} == 1.0)"]),
            group_lines="\n    ".join([*self.group_body.lines, f"return True, {results}"]),
        )
        return CompiledQuery(source, self.lookups, self.scalars)

    def _reads_pairs(self, node: exp.Expr) -> bool:
        return any(table.name == self.pairs.name for table in node.find_all(exp.Table))

    def _compile_source(self, source: exp.Expr) -> list[Field]:
        alias, pairs = source.alias_or_name.lower(), self.pairs
        if (
            any(value for key, value in source.args.items() if key not in ("this", "alias"))
            or source.alias_column_names
        ):
            raise build_unsupported_error(source)
        if isinstance(source, exp.Subquery):
            return [Field(alias, entry.name, entry.get_value) for entry in self._compile_select(source.this)]
        values = {
            pairs.left_key: KEYS["left"],
            pairs.right_key: KEYS["right"],
            pairs.join_key: Value("join_key", "integer"),
            **{name: Value(f"left_payload[left_row, {index}]") for index, name in enumerate(pairs.left_payload)},
            **{name: Value(f"right_payload[right_row, {index}]") for index, name in enumerate(pairs.right_payload)},
        }
        return [Field(alias, name, partial(self._load_value, self.body, value)) for name, value in values.items()]

    @staticmethod
    def _load_value(body: FunctionBody, value: Value) -> Value:
        return value if value in KEYS.values() else Value(body.assign(value.code), value.kind)

    def _compile_select(self, select: exp.Expr) -> list[Field]:
        if not isinstance(select, exp.Select) or "from_" not in select.args:
            raise build_unsupported_error(select)
        for clause, value in select.args.items():
            if value and clause not in SELECT_CLAUSES:
                raise KernelError(f"the kernel does not support {clause.rstrip('_').upper()}")
        if not self._reads_pairs(source := select.args["from_"].this):
            raise KernelError("the pairs are not the first relation of a FROM clause")
        fields = self._compile_source(source)
        join_filters = [self._compile_join(join, fields) for join in select.args.get("joins") or []]
        translator = self._create_translator(fields)
        # WHERE comes first, so that a rejected row does not access the lookups.
        if where := select.args.get("where"):
            self._apply_condition(translator, where.this)
        if self.aggregates:
            self.group_filters += join_filters
        else:
            for apply_join_filter in join_filters:
                apply_join_filter()
        if group := select.args.get("group"):
            translator = self._compile_grouping(group, translator, fields)
        outputs = []
        for entry in select.expressions:
            if not entry.is_star:
                outputs.append(Field("", entry.alias_or_name.lower(), cache(partial(translator.translate, entry))))
            elif group or any((entry.this if isinstance(entry, exp.Column) else entry).args.values()):
                raise build_unsupported_error(entry)
            else:
                outputs += [item for item in fields if entry.text("table").lower() in ("", item.table)]
        if having := select.args.get("having"):
            self._apply_condition(translator, having.this)
        return outputs

    def _create_translator(self, fields: Sequence[Field]) -> Translator:
        body = self.body

        def resolve_reference(node: exp.Expr) -> Value:
            if isinstance(node, exp.Subquery):
                return self._load_scalar(body, node)
            if isinstance(node, exp.Column) and (entry := _find_field(fields, node)):
                return entry.get_value()
            raise build_unsupported_error(node)

        return Translator(body, resolve_reference)

    def _apply_condition(self, translator: Translator, condition: exp.Expr) -> None:
        for term in condition.flatten() if isinstance(condition, exp.And) else [condition]:
            self._reject_rows(f"not {translator.translate_condition(term).code}")

    def _reject_rows(self, condition: str) -> None:
        result = "False" + ", 0.0" * len(OUTPUT_COLUMNS) if self.aggregates else "np.uint64(0)"
        self.body.lines.append(f"if {condition}: return {result}")

    def _compile_grouping(self, group: exp.Group, pairs: Translator, fields: Sequence[Field]) -> Translator:
        """Begin the code for groups, and return the translator for the select list and for HAVING."""
        has_modifiers = any(value for key, value in group.args.items() if key != "expressions")
        if self.aggregates or has_modifiers or set(map(pairs.translate, group.expressions)) != set(KEYS.values()):
            raise build_unsupported_error(group)
        aggregates = self.aggregates = Aggregates(pairs, self.group_body)
        key_fields = [entry for column in group.expressions if (entry := _find_field(fields, column))]
        keys = self._create_translator(key_fields)

        def resolve_reference(node: exp.Expr) -> Value:
            return aggregates.translate(node) if isinstance(node, exp.AggFunc) else keys.resolve_reference(node)

        return Translator(self.group_body, resolve_reference)

    def _load_scalar(self, body: FunctionBody, subquery: exp.Subquery) -> Value:
        if subquery not in self.scalars:
            if self._reads_pairs(subquery):
                raise build_unsupported_error(subquery)
            if self.describe_query(exp.select(subquery.as_("scalar")))["scalar"] not in ("integer", "double"):
                raise build_unsupported_error(subquery)
            self.scalars.append(subquery)
        value = body.assign(f"scalars[{self.scalars.index(subquery)}]")
        return Value(value, "double", body.assign(f"{value} == {NULL_VALUE!r}"))

    def _compile_join(self, join: exp.Join, fields: list[Field]) -> Callable[[], None]:
        """Append the columns of the lookup `join` to `fields`. Return a function that generates the join's filter."""
        is_filter = join.kind in ("SEMI", "ANTI")
        if join.side not in ("", "LEFT") or join.method or self._reads_pairs(join):
            raise build_unsupported_error(join)
        query, alias, body = exp.select("*").from_(join.this.copy()), join.this.alias_or_name.lower(), self.body
        kinds = self.describe_query(query)

        def load_column(name: str) -> Value:
            if (kind := kinds[name]) is None:
                raise KernelError(f"the kernel does not support the type of the column `{name}`")
            if kind == "text" and name not in lookup.text_columns:
                lookup.text_columns.append(name)
            value = self._load_slot(body, lookup, name)
            is_null = body.assign(f"({value} == {NULL_VALUE!r}) | ({value} == {MISSING_VALUE!r})")
            return Value(body.assign(f"{value} == 1.0") if kind == "boolean" else value, kind, is_null)

        def apply_filter() -> None:
            if is_filter or not join.side:
                value = self._load_slot(body, lookup, next(iter(lookup.slots), None))
                self._reject_rows(f"{value} {'!=' if join.kind == 'ANTI' else '=='} {MISSING_VALUE!r}")

        lookup_fields = [Field(alias, name, partial(load_column, name)) for name in kinds]
        key_column, side = self._match_join_key(join, fields, lookup_fields)
        if kinds[key_column] != "integer":
            raise build_unsupported_error(join)
        lookup = LookupQuery(query, key_column, side, is_filter)
        self.lookups.append(lookup)
        if not is_filter:
            fields += lookup_fields
        return apply_filter

    @staticmethod
    def _match_join_key(join: exp.Join, fields: Sequence[Field], lookup_fields: Sequence[Field]) -> tuple[str, Side]:
        """Return the column of the lookup that `join` compares with a key of the pairs, and the side of that key."""
        condition, using = join.args.get("on"), join.args.get("using") or []
        comparisons = [(using[0], using[0])] if len(using) == 1 else []
        if isinstance(condition, exp.EQ) and all(isinstance(side, exp.Column) for side in condition.iter_expressions()):
            comparisons = [(condition.this, condition.expression), (condition.expression, condition.this)]
        for pair_column, lookup_column in comparisons:
            pair_field, lookup_field = _find_field(fields, pair_column), _find_field(lookup_fields, lookup_column)
            for side, key in KEYS.items():
                if pair_field and lookup_field and pair_field.get_value() == key:
                    return lookup_field.name, side
        raise build_unsupported_error(condition or join)

    def _load_slot(self, body: FunctionBody, lookup: LookupQuery, column: str | None) -> str:
        if column not in lookup.slots:
            lookup.slots[column] = 1 + sum(len(other.slots) for other in self.lookups if other.side == lookup.side)
        return body.assign(f"{lookup.side}_slots[{lookup.side}_index, {lookup.slots[column]}]")
