"""Builds the argument parser and the help pages from the command registry."""

from collections.abc import Callable, Collection, Sequence
from functools import cache
from inspect import Parameter as Argument
from inspect import Signature
from typing import Annotated, Any, Literal

from cyclopts import App, CycloptsError, Group, Parameter, UnusedCliTokensError

from ssnm_sql.commands.registry import COMMANDS, Command
from ssnm_sql.config.options import GENERAL_HELP_GROUP, Option, Trait, get_options
from ssnm_sql.errors import InputError

HELP_ALL_FLAG = "--help-all"
COMMON_HELP_GROUP = "Common options"
# The order of the help groups. Any other group goes between these two lists.
FIRST_HELP_GROUPS = (
    COMMON_HELP_GROUP,
    "Export",
    "Evaluation",
    "Tuning",
    "Estimate",
    "Input",
    "Recommendations",
    "Measure",
    "Similarity",
    "Scoring",
)
LAST_HELP_GROUPS = ("Engine", GENERAL_HELP_GROUP)
# The options whose values may start with a hyphen.
HYPHEN_VALUE_OPTIONS = ("item", "user", "threshold")
MAHOUT_SUMMARY = "Run Mahout's item-based jobs and Spark drivers, with their own flags."
COMPLETION_HELP = "Print a shell completion script.\n\nExample: source <(ssnm-sql completion bash)"


def dispatch_command(arguments: Sequence[str]) -> None:
    """Parse the command line `arguments`, execute the command and print its result."""
    if arguments[:1] == ["mahout"]:
        from ssnm_sql.cli.progress import show_progress
        from ssnm_sql.mahout import run_job

        with show_progress((), verbose=False):
            return run_job(arguments[1:])
    is_short_help = HELP_ALL_FLAG not in arguments and ("--help" in arguments or "-h" in arguments)
    app = _build_app(arguments[:1], is_short_help=is_short_help)
    tokens = ["--help" if argument == HELP_ALL_FLAG else argument for argument in arguments]
    try:
        app(tokens, print_error=False, exit_on_error=False)
    except CycloptsError as error:
        error.verbose = False
        message = " ".join(str(error).split())
        if isinstance(error, UnusedCliTokensError):
            raise InputError(f"{message} Put quotes around a glob.") from error
        is_command = any(command.name in arguments[:1] for command in COMMANDS)
        help_arguments = f"{arguments[0]} {HELP_ALL_FLAG}" if is_command else "--help"
        raise InputError(f"{message} See `ssnm-sql {help_arguments}`.") from error


def _build_app(selected_names: Collection[str], *, is_short_help: bool = False) -> App:
    """Return the parser. Only the commands in `selected_names` get their flags, which are slow to build."""
    app = App(
        name="ssnm-sql",
        help="Neighborhood recommendations as SQL, on Spark and DuckDB.",
        help_format="plaintext",
        result_action="return_value",
        suppress_keyboard_interrupt=False,
    )
    for index, command in enumerate(COMMANDS):
        words = (command.cli_name or command.name).split()
        parent = app[words[0]] if len(words) > 1 else app
        handler = _build_handler(command, is_short_help) if words[0] in selected_names else lambda: None
        parent.command(handler, name=words[-1], help=_format_help(command, is_short_help), sort_key=index)
    app.command(lambda: None, name="mahout", help=MAHOUT_SUMMARY, sort_key=len(COMMANDS))
    app.command(_print_completion_script, name="completion", help=COMPLETION_HELP, sort_key=len(COMMANDS) + 1)
    return app


def _format_help(command: Command, is_short_help: bool) -> str:
    invocation = f"ssnm-sql {command.cli_name or command.name}"
    paragraphs = [command.summary]
    if command.example:
        paragraphs.append(f"Example: {invocation} {command.example}")
    if is_short_help:
        paragraphs.append(f"These are the common options. `{invocation} {HELP_ALL_FLAG}` lists all of them.")
    return "\n\n".join(paragraphs)


def _print_completion_script(shell: Literal["bash", "zsh", "fish"], /) -> None:
    print(_build_app([command.name for command in COMMANDS]).generate_completion(shell=shell))


def _build_handler(command: Command, is_short_help: bool) -> Callable[..., None]:
    """Return a function that executes `command`, with the signature from which cyclopts derives its flags."""
    arguments = [
        _build_argument(name, option, command.settings_class.DEFAULTS.get(name, option.default), is_short_help)
        for name, option in get_options(command.settings_class).items()
        if Trait.API_ONLY not in option.traits
    ]
    arguments.append(_build_switch("json", "Print the result as JSON.", COMMON_HELP_GROUP, is_shown=True))
    arguments.append(
        _build_switch("verbose", "Log every step and SQL statement.", GENERAL_HELP_GROUP, is_shown=not is_short_help)
    )
    signature = Signature(sorted(arguments, key=lambda argument: argument.kind))

    def handle_command(*args: Any, **kwargs: Any) -> None:
        bound_values = signature.bind(*args, **kwargs).arguments
        _execute_command(command, {name: value for name, value in bound_values.items() if value is not None})

    handle_command.__signature__ = signature  # type: ignore[attr-defined]
    handle_command.__annotations__ = {argument.name: argument.annotation for argument in arguments}
    return handle_command


def _execute_command(command: Command, options: dict[str, Any]) -> None:
    # The help pages do not need these imports.
    from ssnm_sql.cli.output import print_result
    from ssnm_sql.cli.progress import show_progress
    from ssnm_sql.config.loading import load_settings

    as_json, verbose = options.pop("json", False), options.pop("verbose", False)
    settings = load_settings(command.settings_class, options)
    function = command.load_function()
    with show_progress(command.progress_steps, verbose=verbose):
        result = function(settings)
    print_result(command.name, result, as_json=as_json)


@cache
def _get_help_group(title: str) -> Group:
    if title in FIRST_HELP_GROUPS:
        return Group(title, sort_key=FIRST_HELP_GROUPS.index(title))
    offset = 1 + LAST_HELP_GROUPS.index(title) if title in LAST_HELP_GROUPS else 0
    return Group(title, sort_key=len(FIRST_HELP_GROUPS) + offset)


def _format_default(default: Any) -> str:
    if isinstance(default, tuple):
        return ",".join(map(str, default))
    return f"{default:g}" if isinstance(default, float) else str(default)


def _build_switch(name: str, description: str, help_group: str, *, is_shown: bool) -> Argument:
    parameter = Parameter(
        help=description, group=_get_help_group(help_group), negative=(), show=is_shown, show_default=False
    )
    return Argument(name, Argument.KEYWORD_ONLY, default=False, annotation=Annotated[bool, parameter])


def _build_argument(name: str, option: Option, default: Any, is_short_help: bool) -> Argument:
    is_common = Trait.COMMON in option.traits
    description = option.description
    if default or type(default) is int:
        description += f" [default: {_format_default(default)}]"
    parameter = Parameter(
        help=description,
        group=_get_help_group(COMMON_HELP_GROUP if is_common else option.help_group),
        negative_iterable=(),
        show=is_common or not is_short_help,
        show_default=False,
        allow_leading_hyphen=name in HYPHEN_VALUE_OPTIONS,
    )
    # The default is None so that an omitted flag is not passed on. `load_settings` applies the real default.
    return Argument(
        name,
        Argument.POSITIONAL_OR_KEYWORD if Trait.POSITIONAL in option.traits else Argument.KEYWORD_ONLY,
        default=None,
        annotation=Annotated[(option.flag_type or option.value_type) | None, parameter],
    )
