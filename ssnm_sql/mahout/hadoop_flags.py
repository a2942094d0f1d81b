"""Parses the command lines of Mahout's Hadoop jobs."""

import logging
from argparse import Namespace
from collections.abc import Sequence

from ssnm_sql.errors import InputError, format_suggestion
from ssnm_sql.mahout.flags import INPUT_HELP, JAVA_MAX_INT, FlagParser, parse_count, require_flags

log = logging.getLogger("ssnm_sql")

SIMILARITY_PACKAGE = "org.apache.mahout.math.hadoop.similarity.cooccurrence.measures."
# Mahout's constant, its class name, and the equivalent file in measures/.
SIMILARITIES = (
    ("SIMILARITY_COOCCURRENCE", "CooccurrenceCountSimilarity", "common_neighbors"),
    ("SIMILARITY_TANIMOTO_COEFFICIENT", "TanimotoCoefficientSimilarity", "jaccard"),
    ("SIMILARITY_CITY_BLOCK", "CityBlockSimilarity", "manhattan"),
    ("SIMILARITY_LOGLIKELIHOOD", "LoglikelihoodSimilarity", "mahout/log_likelihood"),
    ("SIMILARITY_COSINE", "CosineSimilarity", "cosine"),
    ("SIMILARITY_PEARSON_CORRELATION", "PearsonCorrelationSimilarity", "pearson"),
    ("SIMILARITY_EUCLIDEAN_DISTANCE", "EuclideanDistanceSimilarity", "mahout/euclidean"),
)
LAST_PHASES = {"itemsimilarity": 2, "recommenditembased": 3, "rowsimilarity": 2}
JOBS = tuple(LAST_PHASES)
# The Hadoop properties that can replace --input and --output.
PATH_PROPERTIES = {
    "mapred.input.dir": "input",
    "mapreduce.input.fileinputformat.inputdir": "input",
    "mapred.output.dir": "output",
    "mapreduce.output.fileoutputformat.outputdir": "output",
}
COOCCURRENCE_SAMPLING_ADVICE = "Mahout removed that sampling in version 0.6. Use the maxPrefs flags."
UNSUPPORTED_FLAGS = {
    "--sequencefileOutput": "ssnm-sql does not write SequenceFiles. Omit the flag to get text.",
    "--maxCooccurrencesPerItem": COOCCURRENCE_SAMPLING_ADVICE,
    "-mo": COOCCURRENCE_SAMPLING_ADVICE,
}


def parse_flags(job: str, arguments: Sequence[str]) -> Namespace:
    """Parse and validate the `arguments` of the Hadoop job `job`, and warn about those that have no effect."""
    for argument in arguments:
        flag = argument.partition("=")[0]
        if flag in UNSUPPORTED_FLAGS:
            raise InputError(f"{flag} is not supported: {UNSUPPORTED_FLAGS[flag]}")
    flags = _build_parser(job).parse_flags(arguments)
    ignored_flags = ["--tempDir"] if flags.temporary_directory else []
    for hadoop_property in flags.hadoop_properties:
        key, _, value = hadoop_property.partition("=")
        if key not in PATH_PROPERTIES:
            ignored_flags.append(f"-D{key}")
        elif not getattr(flags, PATH_PROPERTIES[key]):
            setattr(flags, PATH_PROPERTIES[key], value)
    _validate_flags(flags)
    if ignored_flags:
        log.warning("Ignoring flags that only configure Hadoop: %s", ", ".join(ignored_flags))
    return flags


def _parse_boolean(text: str) -> bool:
    """Parse `text` like Java's Boolean.parseBoolean."""
    return text.lower() == "true"


def _resolve_measure(name: str) -> str:
    """Return the measure file for the constant or class `name` of a Mahout similarity."""
    measures = {alias: measure for *aliases, measure in SIMILARITIES for alias in aliases}
    measures["SIMILARITY_UNCENTERED_ZERO_ASSUMING_COSINE"] = "cosine"
    measure = measures.get(name.removeprefix(SIMILARITY_PACKAGE))
    if measure is None:
        raise InputError(
            f"--similarityClassname {name} is not one of Mahout's seven similarities."
            f"{format_suggestion(name, measures)} For a custom similarity, write a measure file for `ssnm-sql run`."
        )
    return measure


def _build_parser(job: str) -> FlagParser:
    parser = FlagParser(job)
    # The values for jobs that do not declare the corresponding flag.
    parser.set_defaults(
        min_preference_count=1,
        is_binary=False,
        excludes_self=True,
        overwrite=False,
        matrix_output=None,
        user_item_file=None,
    )
    add_flag = parser.add_flag
    add_flag("--input -i", "input", str, None, INPUT_HELP)
    add_flag("--output -o", "output", str, None, "output directory, which must not exist")
    similarity_names = ", ".join(name for name, _, _ in SIMILARITIES)
    add_flag("--similarityClassname -s", "measure", _resolve_measure, None, similarity_names)
    add_flag("--threshold -tr", "threshold", float, None, "minimum similarity of a pair")
    add_flag("--randomSeed", "seed", int, 0, "seed of the interaction cut")
    if job == "rowsimilarity":
        _add_row_flags(parser)
    else:
        add_flag("--maxSimilaritiesPerItem -m", "top_k", parse_count, 100, "maximum similar items per item")
        add_flag("--minPrefsPerUser -mp", "min_preference_count", int, 1, "ignore users with fewer preferences")
        add_flag("--booleanData -b", "is_binary", _parse_boolean, False, "true ignores the values")
    if job == "itemsimilarity":
        spellings = "--maxPrefs --maxPrefsPerUser -mppu"
        add_flag(spellings, "interaction_cut", parse_count, 500, "maximum preferences per user")
    if job == "recommenditembased":
        _add_recommendation_flags(parser)
    add_flag("--tempDir", "temporary_directory", str, None, "ignored")
    add_flag("--startPhase", "start_phase", int, 0, "must not skip a phase")
    add_flag("--endPhase", "end_phase", int, JAVA_MAX_INT, "must not skip a phase")
    parser.add_argument(
        "-D",
        dest="hadoop_properties",
        action="append",
        default=[],
        metavar="KEY=VALUE",
        help="ignored, except for the input and output paths",
    )
    parser.add_connection_flags()
    return parser


def _add_row_flags(parser: FlagParser) -> None:
    add_flag = parser.add_flag
    help_text = "number of columns, for log-likelihood (default: the highest column index + 1)"
    add_flag("--numberOfColumns -r", "column_count", parse_count, None, help_text)
    add_flag("--maxSimilaritiesPerRow -m", "top_k", parse_count, 100, "maximum similar rows per row")
    add_flag("--excludeSelfSimilarity -ess", "excludes_self", _parse_boolean, False, "true omits the diagonal")
    add_flag("--maxObservationsPerColumn", "interaction_cut", parse_count, 500, "maximum entries per column")
    add_flag("--maxObservationsPerRow", "max_row_length", parse_count, None, "fail if a row has more entries")
    parser.add_switch("--overwrite -ow", "overwrite", "replace a previous output")


def _add_recommendation_flags(parser: FlagParser) -> None:
    add_flag = parser.add_flag
    spellings = "--maxPrefsInItemSimilarity -mpiis --maxPrefsPerUserInItemSimilarity -mppuiis"
    add_flag(spellings, "interaction_cut", parse_count, 500, "maximum preferences per user, for similarities")
    add_flag("--numRecommendations -n", "top_n", parse_count, 10, "maximum recommendations per user")
    add_flag("--maxPrefsPerUser -mxp", "max_preference_count", parse_count, 10, "top preferences used for scoring")
    add_flag("--usersFile", "users_file", str, None, "recommend only to these users")
    add_flag("--itemsFile", "items_file", str, None, "recommend only these items")
    add_flag("--filterFile -f", "filter_file", str, None, "never recommend these (user, item) pairs")
    add_flag("--userItemFile -uif", "user_item_file", str, None, "recommend only these (user, item) pairs")
    help_text = "also write the item similarities to this directory"
    add_flag("--outputPathForSimilarityMatrix -opfsm", "matrix_output", str, None, help_text)


def _validate_flags(flags: Namespace) -> None:
    require_flags({"--input": flags.input, "--output": flags.output, "--similarityClassname": flags.measure})
    if flags.start_phase > 0 or flags.end_phase < LAST_PHASES[flags.job]:
        flag = "--startPhase" if flags.start_phase > 0 else "--endPhase"
        raise InputError(f"{flag} is not supported: intermediate results are not stored. Run the whole job.")
    if flags.user_item_file and (flags.users_file or flags.items_file):
        raise InputError("--userItemFile cannot be combined with --usersFile or --itemsFile.")
