"""Locates and reads measure files, and substitutes their parameters."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from jinja2 import StrictUndefined, TemplateSyntaxError, nodes
from jinja2.sandbox import ImmutableSandboxedEnvironment

from ssnm_sql.errors import InputError, format_suggestion
from ssnm_sql.templating.query import get_shipped_directory

MAX_FILE_BYTES = 64_000
JINJA_USAGE_MESSAGE = """Between {{ }} a measure may only call param("name", default), with a number as the default."""

_sandbox = ImmutableSandboxedEnvironment(undefined=StrictUndefined)


@dataclass(frozen=True)
class MeasureFile:
    """The source text of a measure."""

    path: Path
    text: str

    @property
    def name(self) -> str:
        return self.path.stem

    @property
    def description(self) -> str:
        """The leading comment as one line, or "" if there is none."""
        comment = re.match(r"\s*(?:((?:--.*\n\s*)+)|/\*((?s:.*?))\*/)", self.text)
        return " ".join(re.sub(r"(?m)^\s*--", "", comment[1] or comment[2]).split()) if comment else ""

    def build_error(self, message: str, *, line: int | None = None, near: str = "") -> InputError:
        """Return an error with `message` at `line`, or else at the first line whose code contains the word `near`."""
        if line is None:
            pattern = re.compile(rf"(?<!\w){re.escape(near)}(?!\w)", re.IGNORECASE)
            code_lines = (text.split("--")[0] for text in self.text.splitlines())
            line = next((number for number, text in enumerate(code_lines, 1) if pattern.search(text)), 1)
        return InputError(f"{self.path}, line {line}: {message}")

    def get_defaults(self) -> dict[str, float]:
        """Return the default of each parameter. Raise `InputError` for any Jinja other than param() and xlogx()."""
        try:
            body = _sandbox.parse(self.text).body
        except TemplateSyntaxError as error:
            raise self.build_error(f"{error.message}. {JINJA_USAGE_MESSAGE}", line=error.lineno) from error
        defaults: dict[str, float] = {}
        for statement in body:
            for node in statement.nodes if isinstance(statement, nodes.Output) else [statement]:
                match node:
                    case nodes.TemplateData():
                        pass
                    case nodes.Call(node=nodes.Name(name="xlogx"), args=[nodes.Const(value=str())], kwargs=[]):
                        pass
                    case nodes.Call(
                        node=nodes.Name(name="param"),
                        args=[nodes.Const(value=str(name)), default],
                        kwargs=[],
                        dyn_args=None,
                        dyn_kwargs=None,
                    ) if (number := _parse_number(default)) is not None:
                        if defaults.setdefault(name, number) != number:
                            raise self.build_error(f"Parameter '{name}' has two different defaults.", line=node.lineno)
                    case _:
                        raise self.build_error(JINJA_USAGE_MESSAGE, line=node.lineno)
        return defaults

    def resolve_parameters(self, explicit_values: Mapping[str, float]) -> dict[str, float]:
        """Return the defaults, overridden by `explicit_values`. Raise `InputError` for an unknown parameter."""
        defaults = self.get_defaults()
        for name in explicit_values:
            if name not in defaults:
                available = f"Its parameters are: {', '.join(defaults)}." if defaults else "It has no parameters."
                raise InputError(
                    f"{self.name} has no parameter '{name}'.{format_suggestion(name, defaults)} {available}"
                )
        return defaults | dict(explicit_values)

    def render(self, parameters: Mapping[str, float]) -> str:
        """Return the SQL text with the values of `parameters` substituted."""
        # Without parentheses, a negative value after a minus sign would start a comment.
        return _sandbox.from_string(self.text).render(
            param=lambda name, _default: f"({parameters[name]!r})", xlogx=lambda sql: f"xlogx({sql})"
        )


def _parse_number(node: nodes.Node) -> float | None:
    match node:
        case nodes.Const(value=int(value) | float(value)):
            return float(value)
        case nodes.Neg(node=nodes.Const(value=int(value) | float(value))):
            return -float(value)
    return None


def list_measure_files(measures_dir: Path | None) -> dict[str, Path]:
    """Return the path of each measure by name. A file in `measures_dir` overrides a built-in one of the same name."""
    if measures_dir and not measures_dir.is_dir():
        raise InputError(f"--measures-dir {measures_dir} is not a directory.")
    directories = [get_shipped_directory("measures"), *([measures_dir] if measures_dir else [])]
    return dict(sorted({path.stem: path for directory in directories for path in directory.glob("*.sql")}.items()))


def find_measure_file(measure: str, measures_dir: Path | None = None) -> MeasureFile:
    """Read `measure`, which is a path, or the name of a built-in measure or of one in `measures_dir`."""
    paths = list_measure_files(measures_dir)
    if measure in paths:
        return read_measure_file(paths[measure])
    if measure.lower().endswith(".sql") or Path(measure).is_file():
        return read_measure_file(Path(measure))
    raise InputError(
        f"Unknown measure '{measure}'.{format_suggestion(measure, paths)} "
        "Use a name from `ssnm-sql measures` or the path of a .sql file."
    )


def read_measure_file(path: Path) -> MeasureFile:
    """Read the measure file at `path`."""
    try:
        if path.stat().st_size > MAX_FILE_BYTES:
            raise InputError(f"{path} is too large for a measure: the limit is {MAX_FILE_BYTES:,} bytes.")
        return MeasureFile(path, path.read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise InputError(f"Cannot read the measure file {path}: {error.strerror}. Check the path.") from error
    except UnicodeDecodeError as error:
        raise InputError(f"{path} is not UTF-8 text. Save it as UTF-8.") from error
