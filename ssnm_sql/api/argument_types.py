"""The types that a caller may pass for an option, which are wider than the type of its validated value."""

from collections.abc import Iterator, Mapping, Sequence
from datetime import datetime
from pathlib import Path
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, Union, get_args, get_origin

from ssnm_sql.config.options import Option

PATH_TYPES = ("str", "PathLike[str]")
ARGUMENT_TYPES_BY_VALUE_TYPE: Mapping[Any, Sequence[str]] = {
    Path: PATH_TYPES,
    datetime: ("date", "float"),
    NoneType: ("None",),
    # The entries of collections are converted, so they may be numbers or strings.
    Mapping: ("Mapping[str, Any]", "Sequence[str]"),
    Sequence: ("Sequence[Any]",),
}
EXTRA_TYPES_BY_OPTION: Mapping[str, Sequence[str]] = {
    "item": ("int",),
    "user": ("int",),
    "measure": PATH_TYPES,
    "to": PATH_TYPES,
    "max_per": ("Mapping[str, int]",),
}


def format_argument_type(name: str, option: Option) -> str:
    """Return the source text of the annotation for the `option` called `name`."""
    type_names = [*_iter_type_names(option.value_type), *EXTRA_TYPES_BY_OPTION.get(name, ())]
    if option.parse and option.flag_type is str:
        type_names.append("str")
    if name.endswith("_col"):
        type_names.append("int")
    if "Any" in type_names:
        return "Any"
    return " | ".join(sorted(dict.fromkeys(type_names), key=lambda type_name: type_name == "None"))


def _iter_type_names(value_type: Any) -> Iterator[str]:
    origin, members = get_origin(value_type), get_args(value_type)
    if origin is Annotated:
        yield from _iter_type_names(members[0])
    elif origin in (Union, UnionType):
        for member in members:
            yield from _iter_type_names(member)
    elif origin is tuple:
        element_types = (" | ".join(_iter_type_names(member)) for member in members)
        yield f"tuple[{', '.join(element_types)}]"
    elif origin is Literal:
        yield f"Literal[{', '.join(map(repr, members))}]"
    else:
        yield from ARGUMENT_TYPES_BY_VALUE_TYPE.get(origin or value_type) or [value_type.__name__]
