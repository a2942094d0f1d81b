"""Builds the API function of a command, with its signature and docstring."""

from collections.abc import Callable, Mapping
from inspect import Parameter, Signature, signature
from textwrap import fill
from typing import Any, get_args

from ssnm_sql.api.argument_types import format_argument_type
from ssnm_sql.api.results import API_RESULT_CLASSES, wrap_result
from ssnm_sql.commands.registry import Command
from ssnm_sql.config.loading import load_settings
from ssnm_sql.config.options import Option, Trait, get_options
from ssnm_sql.redaction import redact_exceptions

DOCSTRING_WIDTH = 112


class _AnnotationText(str):
    """The source text of a type, which a signature shows without quotes."""

    def __repr__(self) -> str:
        return str(self)


class _MultilineSignature(Signature):
    """A signature that `help` prints with one parameter per line."""

    def __str__(self) -> str:
        lines = [str(parameter) for parameter in self.parameters.values()]
        positional_count = sum(parameter.kind != Parameter.KEYWORD_ONLY for parameter in self.parameters.values())
        lines.insert(positional_count, "*")
        return "(\n" + "".join(f"    {line},\n" for line in lines) + f") -> {self.return_annotation}"


def build_function(command: Command) -> Callable[..., Any]:
    """Return the function that validates its arguments as the options of `command` and executes it."""
    positional_names = list(get_options(command.settings_class, Trait.POSITIONAL))
    execute_command = command.load_function()

    def call_command(*args: Any, **options: Any) -> Any:
        if len(args) > len(positional_names):
            raise TypeError(f"{command.name}() takes its options as keyword arguments")
        with redact_exceptions():
            settings = load_settings(command.settings_class, dict(zip(positional_names, args, strict=False), **options))
            return wrap_result(execute_command(settings), settings)

    call_command.__name__ = call_command.__qualname__ = command.name
    call_command.__module__ = "ssnm_sql.api"
    call_command.__doc__ = build_docstring(command)
    call_command.__signature__ = build_signature(command)  # type: ignore[attr-defined]
    return call_command


def get_return_type(command: Command) -> Any:
    """Return the type that the API function of `command` returns."""
    result_type = signature(command.load_function()).return_annotation
    return API_RESULT_CLASSES.get(result_type, result_type)


def build_signature(command: Command) -> Signature:
    """Return the signature of the API function of `command`."""
    parameters = [
        Parameter(
            name,
            Parameter.POSITIONAL_OR_KEYWORD if Trait.POSITIONAL in option.traits else Parameter.KEYWORD_ONLY,
            default=command.settings_class.DEFAULTS.get(name, option.default),
            annotation=_AnnotationText(format_argument_type(name, option)),
        )
        for name, option in _sort_options(command).items()
    ]
    return_type = get_return_type(command)
    type_arguments = ", ".join(argument.__name__ for argument in get_args(return_type))
    annotation = return_type.__name__ + (f"[{type_arguments}]" if type_arguments else "")
    return _MultilineSignature(parameters, return_annotation=_AnnotationText(annotation))


def build_docstring(command: Command) -> str:
    """Return the summary of `command`, followed by the description of each option."""
    descriptions = (
        fill(f"{name}: {option.description}", DOCSTRING_WIDTH, initial_indent=" " * 4, subsequent_indent=" " * 8)
        for name, option in _sort_options(command).items()
    )
    return f"{command.summary}\n\nArgs:\n" + "\n".join(descriptions) + "\n"


def _sort_options(command: Command) -> Mapping[str, Option]:
    """Return the positional option of `command`, then its common options, and then the rest."""
    options: dict[str, Option] = {}
    for trait in (Trait.POSITIONAL, Trait.COMMON, Trait.PLAIN):
        options |= get_options(command.settings_class, trait)
    return options
