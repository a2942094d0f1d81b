"""Builds a source from relations with named columns, and reconciles Parquet files whose schemas differ."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from sqlglot import exp

from ssnm_sql.engines.data import Column, Relation
from ssnm_sql.errors import InputError
from ssnm_sql.ingest.columns import RequestedColumns, assign_roles_by_name
from ssnm_sql.ingest.parts import OpenSource, SourcePart
from ssnm_sql.templating import dialect


@dataclass(frozen=True)
class TypedField:
    """A column and the expression that selects it."""

    column: Column
    expression: exp.Expr


@dataclass(frozen=True)
class TypedRelation:
    """A table and its fields."""

    table: exp.Table
    fields: Sequence[TypedField]

    @classmethod
    def from_relation(cls, relation: Relation) -> "TypedRelation":
        """Return `relation` with one field per column."""
        fields = [TypedField(column, dialect.build_column(column.name)) for column in relation.columns]
        return cls(relation.name, fields)


def build_typed_source(
    relations: Mapping[str, TypedRelation], requested: RequestedColumns, label: str, is_filtered: bool
) -> OpenSource:
    """Return the source named `label` with the `requested` roles and one part for each of `relations`.

    `relations` is keyed by origin, such as a file path. A column is NULL in a relation that lacks it. That is an
    error for a role other than the time, unless the source `is_filtered` by --where.
    """
    variants = _group_fields_by_name(relations)
    all_columns = [next(iter(fields_by_origin.values())).column for fields_by_origin in variants.values()]
    role_names = _assign_roles(all_columns, requested, label)
    columns = {role: _find_common_type(role, variants[name]) for role, name in role_names.items()}
    for role, name in role_names.items():
        incomplete_origins = [origin for origin in relations if origin not in variants[name]]
        if incomplete_origins and role != "time" and not is_filtered:
            raise InputError(
                f"{incomplete_origins[0]} lacks the column '{name}' that other files have. Select files with a glob."
            )
    parts = []
    for origin, relation in relations.items():
        fields_by_name = {
            name: fields_by_origin[origin].expression if origin in fields_by_origin else exp.null()
            for name, fields_by_origin in variants.items()
        }
        fields_by_role = {role: fields_by_name[name] for role, name in role_names.items()}
        if len(relations) > 1:
            fields_by_role = {
                role: exp.cast(field, columns[role].sql_type, dialect=dialect.SPARK)
                for role, field in fields_by_role.items()
            }
        parts.append(SourcePart(relation.table, fields_by_role, fields_by_name))
    return OpenSource(label, parts, columns, all_columns)


def _group_fields_by_name(relations: Mapping[str, TypedRelation]) -> dict[str, dict[str, TypedField]]:
    """Return the fields by column name and origin. Across several relations, names match case-insensitively."""
    groups: dict[str, dict[str, TypedField]] = {}
    for origin, relation in relations.items():
        for field in relation.fields:
            key = field.column.name.lower() if len(relations) > 1 else field.column.name
            groups.setdefault(key, {})[origin] = field
    return {next(iter(group.values())).column.name: group for group in groups.values()}


def _assign_roles(columns: Sequence[Column], requested: RequestedColumns, label: str) -> dict[str, str]:
    """Return the column name of each role."""
    names = [column.name for column in columns]
    try:
        return {role: names[index] for role, index in assign_roles_by_name(names, requested, label).items()}
    except InputError as error:
        list_names = ", ".join(f"'{column.name}'" for column in columns if column.kind == "list")
        if not list_names:
            raise
        raise InputError(f"{error} {list_names} contains lists; expected one interaction per row.") from None


def _find_common_type(role: str, fields_by_origin: Mapping[str, TypedField]) -> Column:
    """Return the column of `role` with a type that can represent all of `fields_by_origin`."""
    (first_origin, first), *others = ((origin, field.column) for origin, field in fields_by_origin.items())
    common = first
    for other_origin, other in others:
        type_families = {common.kind, other.kind}
        if other.sql_type == common.sql_type and len(type_families) == 1:
            continue
        if type_families == {"integer"}:
            has_decimal = "decimal" in common.sql_type or "decimal" in other.sql_type
            common = Column(first.name, "integer", "decimal(38, 0)" if has_decimal else "bigint")
        elif role in ("value", "time") and type_families <= {"integer", "fraction"}:
            common = Column(first.name, "fraction", "double")
        elif role == "time" and type_families == {"time"}:
            common = Column(first.name, "time", "timestamp")
        else:
            hint = " In pandas, the Int64 dtype keeps integers with missing values from becoming doubles."
            raise InputError(
                f"Column '{first.name}' is {first.sql_type} in {first_origin}, but {other.sql_type} in {other_origin}. "
                f"Save it with one type.{hint if 'fraction' in type_families else ''}"
            )
    return common
