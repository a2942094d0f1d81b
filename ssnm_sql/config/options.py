"""Option declarations, and the composition of a command's settings from groups of options.

A group is a dataclass whose fields come from `declare_option` or are other groups. Its `HELP_GROUP` attribute is the
heading under which `--help-all` lists its options.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field, fields, is_dataclass, replace
from enum import Flag, auto
from functools import cache, reduce
from pathlib import Path
from typing import Annotated, Any, ClassVar, TypeAlias, TypeVar, get_type_hints

from annotated_types import Ge, Le

from ssnm_sql.config.parsers import Parser

T = TypeVar("T")

# A path, a table name or a DataFrame.
Source: TypeAlias = Any
# The largest value of the engines' `int` type.
MAX_COUNT = 2**31 - 1
Count = Annotated[int, Ge(0), Le(MAX_COUNT)]
PositiveCount = Annotated[int, Ge(1), Le(MAX_COUNT)]
Share = Annotated[float, Ge(0), Le(1)]
GENERAL_HELP_GROUP = "General"


class Trait(Flag):
    """The properties of an option by which other packages select it."""

    PLAIN = 0
    # Most users need it, so `--help` shows it. Other options appear only in `--help-all`.
    COMMON = auto()
    POSITIONAL = auto()
    # Its value is a path, a table name or a DataFrame.
    SOURCE = auto()
    # `tune` can vary it.
    TUNABLE = auto()
    # It affects the self-join. Trials that agree in all such options share one self-join.
    AFFECTS_JOIN = auto()
    # It affects trials but is not varied, so `tune --save` writes it.
    SAVED = auto()
    # `recommend` inherits it from the model's run.
    INHERITED = auto()
    # `recommend` inherits this rule from the model's run, unless the caller passes a value other than None.
    RULE = auto()
    # It requires a time column.
    NEEDS_TIMES = auto()
    SPARK_ONLY = auto()
    # It may contain a secret, so run records omit it.
    UNRECORDED = auto()
    API_ONLY = auto()
    # It is not read from a config file, where its name denotes an option of another command.
    NOT_IN_CONFIG = auto()


@dataclass(frozen=True)
class Option:
    """The declaration of one option."""

    default: Any
    description: str
    traits: Trait
    parse: Parser[Any] | None
    # The type on the command line, if it differs from `value_type`.
    flag_type: Any
    # `get_options` sets the remaining fields.
    value_type: Any = None
    help_group: str = ""
    # The attribute names that lead from the settings object to the value.
    path: tuple[str, ...] = ()


def declare_option(
    default: T,
    description: str,
    traits: Trait = Trait.PLAIN,
    *,
    parse: Parser[Any] | None = None,
    flag_type: Any = None,
) -> T:
    """Return a dataclass field for an option with this `default`, help `description` and `traits`.

    `parse` converts user input before validation. `flag_type` is the type on the command line; it defaults to str for
    a parsed option or a source, and otherwise to the field's type.
    """
    if flag_type is None and (parse or Trait.SOURCE in traits):
        flag_type = str
    option = Option(default, description, traits, parse, flag_type)
    return field(default_factory=lambda: default, repr=Trait.UNRECORDED not in traits, metadata={"option": option})


@cache
def _collect_options(group_class: Any, path: tuple[str, ...]) -> Mapping[str, Option]:
    options: dict[str, Option] = {}
    field_types = get_type_hints(group_class, include_extras=True)
    for member in fields(group_class):
        field_type, field_path = field_types[member.name], (*path, member.name)
        if option := member.metadata.get("option"):
            help_group = GENERAL_HELP_GROUP if member.name == "config" else group_class.HELP_GROUP
            options[member.name] = replace(option, value_type=field_type, help_group=help_group, path=field_path)
        elif is_dataclass(field_type):
            options |= _collect_options(field_types[member.name], field_path)
    return options


def get_options(group_class: Any, trait: Trait = Trait.PLAIN) -> Mapping[str, Option]:
    """Return the options of `group_class` and of its nested groups that have `trait`, by name."""
    return {name: option for name, option in _collect_options(group_class, ()).items() if trait in option.traits}


def get_values(settings: Any, trait: Trait = Trait.PLAIN) -> dict[str, Any]:
    """Return the values in `settings` of the options that have `trait`, by name."""
    options = get_options(type(settings), trait)
    return {name: reduce(getattr, option.path, settings) for name, option in options.items()}


def format_flag(name: str) -> str:
    """Return the command-line flag of the option `name`."""
    return "--" + name.replace("_", "-")


@dataclass(frozen=True, kw_only=True)
class CommandSettings:
    """The base class of every command's settings."""

    HELP_GROUP = GENERAL_HELP_GROUP
    # This command's overrides of its groups' defaults.
    DEFAULTS: ClassVar[Mapping[str, Any]] = {}

    config: Path | None = declare_option(
        None,
        "TOML file of options, named with underscores (top_n = 20). Explicit options override it.",
        Trait.COMMON | Trait.UNRECORDED,
    )
    # The names of the options that the caller or the config file set.
    explicit_options: frozenset[str] = field(default=frozenset(), repr=False)

    @classmethod
    def derive_defaults(cls, explicit_values: Mapping[str, Any]) -> Mapping[str, Any]:
        """Return the command's default overrides, including those that `explicit_values` imply."""
        if explicit_values.get("based_on") == "users" or explicit_values.get("neighbors_of") == "candidate":
            return {**cls.DEFAULTS, "scoring": "sum"}
        return cls.DEFAULTS

    def find_option_needing_times(self) -> str | None:
        """Return the flag of the first option that is set and requires a time column, if there is one."""
        return next((format_flag(name) for name, value in get_values(self, Trait.NEEDS_TIMES).items() if value), None)
