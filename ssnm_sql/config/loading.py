"""Builds validated settings from a caller's options and a TOML file."""

import tomllib
from collections.abc import Collection, Mapping
from dataclasses import fields, is_dataclass, replace
from functools import cache
from os import PathLike, fspath
from pathlib import Path
from typing import Any, TypeVar, get_type_hints

from pydantic import TypeAdapter, ValidationError

from ssnm_sql.config import commands, export
from ssnm_sql.config.options import CommandSettings, Trait, format_flag, get_options, get_values
from ssnm_sql.errors import InputError, format_suggestion
from ssnm_sql.redaction import register_secrets

S = TypeVar("S", bound=CommandSettings)


def load_settings(settings_class: type[S], options: Mapping[str, Any]) -> S:
    """Return a validated `settings_class` from `options`, which override the file that their `config` names."""
    option_names = get_options(settings_class).keys()
    _reject_unknown_names(options, option_names, "option")
    explicit_values = _validate_values(settings_class, options)
    if config_path := explicit_values.get("config"):
        file_values = _read_config(config_path, option_names - get_options(settings_class, Trait.NOT_IN_CONFIG).keys())
        explicit_values = _merge_values(_validate_values(settings_class, file_values), explicit_values)
    if "engine" in option_names:
        _resolve_engine(settings_class, explicit_values)
    settings: S = _build_group(settings_class, {**settings_class.derive_defaults(explicit_values), **explicit_values})
    # `recommend` checks this later, once it knows whether the model's run had --items.
    if isinstance(settings, commands.RunSettings | commands.TrialSettings):
        settings.rules.require_items()
    rule_names = get_options(settings_class, Trait.RULE)
    unset_rules = {name for name, value in options.items() if name in rule_names and value is None}
    return replace(settings, explicit_options=frozenset(explicit_values) - unset_rules)


def update_settings(settings: S, changes: Mapping[str, Any]) -> S:
    """Return a validated copy of `settings` with the option values in `changes`."""
    settings_class = type(settings)
    updated: S = _build_group(settings_class, get_values(settings) | _validate_values(settings_class, changes))
    return replace(updated, explicit_options=settings.explicit_options)


def apply_defaults(settings: S, defaults: Mapping[str, Any]) -> S:
    """Return a copy of `settings` in which `defaults` apply to the options that the caller did not set."""
    changes = {name: value for name, value in defaults.items() if name not in settings.explicit_options}
    return update_settings(settings, changes)


def _build_group(group_class: Any, values: Mapping[str, Any]) -> Any:
    arguments = {member.name: values[member.name] for member in fields(group_class) if member.name in values}
    for name, field_type in get_type_hints(group_class).items():
        if is_dataclass(field_type):
            arguments[name] = _build_group(field_type, values)
    return group_class(**arguments)


def _reject_unknown_names(options: Mapping[str, Any], known_names: Collection[str], description: str) -> None:
    for name in options:
        if name not in known_names:
            raise InputError(f"Unknown {description} '{name}'.{format_suggestion(name, known_names)}")


def _list_config_keys() -> set[str]:
    """Return the valid keys of a config file. One file serves every command, so these are the options of all."""
    keys: set[str] = set()
    for member in (*vars(commands).values(), *vars(export).values()):
        if is_dataclass(member):
            keys.update(get_options(member))
    return keys - {"config", "session"}


def _read_config(path: Path, option_names: Collection[str]) -> dict[str, Any]:
    try:
        values = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except (OSError, ValueError) as error:
        raise InputError(f"Cannot read the config file {path} as UTF-8 TOML: {error}") from error
    _reject_unknown_names(values, _list_config_keys(), f"setting in {path}:")
    return {name: value for name, value in values.items() if name in option_names}


def _merge_values(file_values: Mapping[str, Any], caller_values: Mapping[str, Any]) -> dict[str, Any]:
    """Return `file_values` overridden by `caller_values`, without the file's values that conflict with those."""
    overridden_names = set()
    if "measure" in file_values and caller_values.get("measure", file_values["measure"]) != file_values["measure"]:
        # The file's parameters belong to the file's measure.
        overridden_names.add("param")
    # The caller's way of selecting the test rows replaces the file's.
    if caller_values.get("test") is not None:
        overridden_names |= {"split", "test_share"}
    if caller_values.get("split") == "last":
        overridden_names.add("test_share")
    if caller_values.keys() & {"split", "test_share"}:
        overridden_names.add("test")
    retained = {name: value for name, value in file_values.items() if name not in overridden_names}
    merged = {**retained, **caller_values}
    for name in ("param", "conf"):
        if isinstance(retained.get(name), Mapping) and isinstance(caller_values.get(name), Mapping):
            merged[name] = {**retained[name], **caller_values[name]}
    return merged


def _resolve_engine(settings_class: Any, values: dict[str, Any]) -> None:
    """Set the engine in `values` from the caller's session or Spark DataFrame, and validate the Spark options."""
    if values.get("session") is None and type(values.get("input")).__module__.startswith("pyspark"):
        values["session"] = values["input"].sparkSession
    if (session := values.get("session")) is not None:
        session_engine = "duckdb" if "duckdb" in type(session).__module__ else "spark"
        if not hasattr(session, "sql") or values.setdefault("engine", session_engine) != session_engine:
            raise InputError("session must be a SparkSession or a DuckDB connection, and match engine.")
    for name in get_options(settings_class, Trait.SPARK_ONLY):
        if values.get(name) and values.get("engine") != "spark":
            raise InputError(f"{format_flag(name)} applies only to Spark. Add --engine spark.")


@cache
def _get_type_adapter(settings_class: Any, name: str) -> TypeAdapter[Any]:
    value_type = get_options(settings_class)[name].value_type
    return TypeAdapter(value_type, config={"allow_inf_nan": False, "coerce_numbers_to_str": True})


def _validate_values(settings_class: Any, values: Mapping[str, Any]) -> dict[str, Any]:
    return {name: _validate_value(settings_class, name, value) for name, value in values.items()}


def _validate_value(settings_class: Any, name: str, value: Any) -> Any:
    parser = get_options(settings_class)[name].parse
    if isinstance(value, PathLike):
        value = fspath(value)
    register_secrets(value)
    try:
        parsed_value = parser(value) if parser and value is not None else value
        return _get_type_adapter(settings_class, name).validate_python(parsed_value)
    except ValidationError as error:
        detail = error.errors()[0]
        raise InputError(f"Invalid value for {format_flag(name)}: {detail['input']!r}. {detail['msg']}.") from error
    except (ValueError, TypeError, OverflowError, OSError) as error:
        hint = f" Expected {parser.expected_syntax}." if parser else ""
        raise InputError(f"Invalid value for {format_flag(name)}: {value!r}.{hint}") from error
