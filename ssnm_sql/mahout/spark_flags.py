"""Parses the command lines of Mahout's Spark drivers."""

import logging
import re
from argparse import ArgumentTypeError, Namespace
from collections.abc import Sequence

from ssnm_sql.errors import InputError
from ssnm_sql.mahout.flags import INPUT_HELP, JAVA_MAX_INT, FlagParser, parse_count, parse_integer, require_flags

log = logging.getLogger("ssnm_sql")

ITEM_JOB = "spark-itemsimilarity"
JOBS = (ITEM_JOB, "spark-rowsimilarity")


def parse_flags(job: str, arguments: Sequence[str]) -> Namespace:
    """Parse and validate the `arguments` of the Spark driver `job`."""
    # Mahout's parser accepts a colon after any flag, as in -D:key=value.
    normalized_arguments = [re.sub(r"^(--?[A-Za-z]\w*):", r"\1=", argument) for argument in arguments]
    flags = _build_parser(job).parse_flags(normalized_arguments)
    require_flags({"--input": flags.input, "--output": flags.output})
    if flags.executor_memory:
        flags.spark_properties.append(f"spark.executor.memory={flags.executor_memory}")
    if job == ITEM_JOB:
        _resolve_filters(flags)
    return flags


def _parse_index(text: str) -> int:
    index = parse_integer(text, min_value=0)
    if index >= JAVA_MAX_INT:
        raise ArgumentTypeError(f"expected an index below {JAVA_MAX_INT}, but got {text!r}")
    return index


def _parse_optional_index(text: str) -> int | None:
    return None if text == "-1" else _parse_index(text)


def _parse_delimiter(text: str) -> str:
    if not text:
        raise ArgumentTypeError("the delimiter must not be empty")
    return text


def _compile_pattern(text: str) -> re.Pattern[str]:
    try:
        return re.compile(text)
    except re.error as error:
        raise InputError(
            f"--filenamePattern {text} is not a valid regular expression: {error}. Use .* to match any characters."
        ) from error


def _build_parser(job: str) -> FlagParser:
    parser = FlagParser(job)
    add_flag = parser.add_flag
    add_flag("--input -i", "input", str, None, INPUT_HELP)
    add_flag("--output -o", "output", str, None, "output directory")
    parser.add_switch("--recursive -r", "recursive", "also read subdirectories")
    add_flag("--filenamePattern -fp", "file_pattern", _compile_pattern, "^part-.*", "regex for file names")
    if job == ITEM_JOB:
        _add_item_flags(parser)
    else:
        add_flag("--maxObservations -mo", "interaction_cut", parse_count, 500, "maximum entries per column")
        add_flag("--maxSimilaritiesPerRow -m", "top_k", parse_count, 100, "maximum similar rows per row")
    add_flag("--rowKeyDelim -rd", "row_delimiter", _parse_delimiter, "\t", "delimiter after a row's id")
    add_flag("--columnIdStrengthDelim -cd", "strength_delimiter", _parse_delimiter, ":", "delimiter before a strength")
    add_flag("--elementDelim -td", "entry_delimiter", _parse_delimiter, " ", "delimiter between a row's entries")
    parser.add_switch("--omitStrength -os", "omits_strength", "entries are ids without strengths")
    parser.add_switch("--writeAllDatasets", "writes_inputs", f"{ITEM_JOB} also writes its inputs, next to --output")
    add_flag("--randomSeed -rs", "seed", int, 0, "seed of the interaction cut")
    add_flag("--master -ma", "master", str, None, "Spark master URL; implies --engine spark")
    add_flag("--sparkExecutorMem -sem", "executor_memory", str, None, "value of spark.executor.memory")
    parser.add_argument(
        "--define",
        "-D",
        dest="spark_properties",
        action="append",
        default=[],
        metavar="KEY=VALUE",
        help="Spark property",
    )
    parser.add_connection_flags()
    return parser


def _add_item_flags(parser: FlagParser) -> None:
    add_flag = parser.add_flag
    add_flag("--input2 -i2", "secondary_input", str, None, "input of the secondary action, in the same format")
    add_flag("--maxPrefs -mppu", "interaction_cut", parse_count, 500, "maximum items per user")
    add_flag("--maxSimilaritiesPerItem -m", "top_k", parse_count, 100, "maximum similar items per item")
    add_flag("--inDelim -id", "field_delimiter", _parse_delimiter, "[,\t ]", "regex that separates input fields")
    add_flag("--rowIDColumn -rc", "user_index", _parse_index, 0, "0-based index of the user field")
    add_flag("--itemIDColumn -ic", "item_index", _parse_index, 1, "0-based index of the item field")
    help_text = "0-based index of the action field; -1 selects all lines"
    add_flag("--filterColumn -fc", "action_index", _parse_optional_index, None, help_text)
    add_flag("--filter1 -f1", "primary_action", str, None, "name of the primary action")
    add_flag("--filter2 -f2", "secondary_action", str, None, "name of the secondary action")


def _resolve_filters(flags: Namespace) -> None:
    """Validate the field indices and the actions in `flags`, and clear the actions if there is no --filterColumn."""
    if len({flags.user_index, flags.item_index, flags.action_index}) < 3:
        raise InputError(
            "--rowIDColumn, --itemIDColumn and --filterColumn must differ. The first two default to 0 and 1."
        )
    if flags.action_index is None:
        if flags.primary_action is not None or flags.secondary_action is not None:
            log.warning("--filter1 and --filter2 have no effect without --filterColumn, so every line is used.")
        flags.primary_action = flags.secondary_action = None
    elif flags.primary_action is None or (flags.secondary_input and flags.secondary_action is None):
        raise InputError("--filterColumn requires --filter1, and --filter2 for --input2, to select the lines.")
    elif flags.primary_action == flags.secondary_action:
        raise InputError("--filter1 and --filter2 must differ.")
