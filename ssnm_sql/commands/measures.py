"""The `measures` commands: list the available measures, and check a measure file on the sample data."""

from dataclasses import dataclass, replace
from typing import Any

from ssnm_sql.config.commands import CheckSettings, MeasuresSettings, RunSettings
from ssnm_sql.config.loading import load_settings
from ssnm_sql.config.model import SimilarityOptions
from ssnm_sql.config.options import get_values
from ssnm_sql.engines.data import Row
from ssnm_sql.errors import EngineError, InputError
from ssnm_sql.ingest.auxiliary import read_item_catalog, read_names
from ssnm_sql.measure.compiler import Attribute, Measure, load_measure
from ssnm_sql.measure.files import list_measure_files, read_measure_file
from ssnm_sql.measure.language import parse_measure
from ssnm_sql.model.fit import Fit, fit_model
from ssnm_sql.model.interactions import Interactions
from ssnm_sql.model.item_catalog import ItemCatalog
from ssnm_sql.model.merging import load_interactions
from ssnm_sql.model.neighbors import Neighbors, build_similar_items
from ssnm_sql.model.rules import Rules
from ssnm_sql.templating.query import Query, get_shipped_directory
from ssnm_sql.workspace import Workspace, open_workspace

PREVIEW_ROWS = 5
# These options keep every pair of the sample, so that each pair is checked.
CHECK_OPTIONS = {"config": None, "min_support": 1, "top_k": 1000, "threshold": -1e299, "baseline_rounds": 1}


@dataclass(frozen=True)
class MeasureInfo:
    """A measure file, as `measures` lists it."""

    name: str
    description: str
    parameters: dict[str, float]
    path: str
    # The error message if the file is invalid.
    error: str | None = None


@dataclass(frozen=True)
class MeasureCheck:
    """The result of `measures check`."""

    measure: MeasureInfo
    uses_values: bool
    has_upper_bound: bool
    counts: dict[str, Any]
    warnings: list[str]
    # The name of the sample's most popular item, and its first neighbors.
    preview_item: str
    preview: list[Row]


class _SampleItemCatalog(ItemCatalog):
    """Substitutes the sample's `family` for every text column of a measure, and `price` for every numeric one."""

    def get_attribute_column(self, attribute: Attribute) -> str:
        return "family" if attribute.is_text else "price"


def measures(settings: MeasuresSettings) -> list[MeasureInfo]:
    """List the built-in measures and those in the --measures-dir of `settings`, including invalid files."""
    entries = []
    for name, path in list_measure_files(settings.measures_dir).items():
        try:
            file = read_measure_file(path)
            defaults = file.get_defaults()
            parse_measure(file, defaults)
            entries.append(MeasureInfo(name, file.description, defaults, str(path)))
        except InputError as error:
            entries.append(MeasureInfo(name, "", {}, str(path), str(error)))
    return entries


def check_measure(settings: CheckSettings) -> MeasureCheck:
    """Score every pair of the sample with the measure of `settings`. Raise `InputError` if the measure is invalid."""
    if not settings.measure:
        raise InputError("Name the measure file to check.")
    sample_directory = get_shipped_directory("warehouse") / "sample"
    run_settings = load_settings(
        RunSettings, {**get_values(settings), **CHECK_OPTIONS, "input": sample_directory / "ratings.csv"}
    )
    measure = load_measure(run_settings.similarity.measure_options)
    file = measure.file
    with open_workspace(run_settings.connection) as workspace:
        data = load_interactions(workspace, run_settings)
        rules = None
        if measure.attributes:
            path = str(sample_directory / "catalogue.csv")
            source = read_item_catalog(workspace, path, run_settings.ingest, data.columns, data.keys)
            rules = Rules(run_settings.rules, item_catalog=_SampleItemCatalog(source, data.keys["item"]))
        try:
            fit = fit_model(workspace, data, run_settings.similarity, rules=rules)
            _validate_upper_bound(workspace, measure, fit.joins.similar)
        except EngineError as error:
            raise file.build_error(f"The measure fails on the sample: {error.reason}", near="similarity") from error
        if not fit.statistics.neighbors:
            raise file.build_error(
                "Every similarity on the sample is NULL, NaN or infinite. Check divisors and logarithms.",
                near="similarity",
            )
        item_id, neighbors = _fetch_preview(workspace, data, fit, run_settings.similarity)
        item_ids = [item_id, *(row["neighbor_id"] for row in neighbors)]
        names = read_names(workspace, str(sample_directory / "items.csv"), "utf-8", item_ids)
    undefined_count = fit.statistics.undefined_scores
    pair_count = fit.statistics.neighbors + undefined_count
    warnings = []
    if undefined_count:
        warnings.append(f"{undefined_count:,} of {pair_count:,} scores are undefined, and a run would drop them.")
    if not neighbors:
        warnings.append("The previewed item has no similarity above 0. By default, a run keeps only positive ones.")
    if not file.description:
        warnings.append("The file does not start with a comment, so the measure has no description.")
    return MeasureCheck(
        measure=MeasureInfo(file.name, file.description, dict(measure.parameters), str(file.path)),
        uses_values=measure.uses_values,
        has_upper_bound=measure.upper_bound is not None,
        counts={"pairs_scored": pair_count, "undefined_scores": undefined_count},
        warnings=warnings,
        preview_item=names[item_id],
        preview=[{"name": names[row["neighbor_id"]], "similarity": row["similarity"]} for row in neighbors],
    )


def _validate_upper_bound(workspace: Workspace, measure: Measure, neighbors: Neighbors) -> None:
    if not (measure.norm and measure.upper_bound):
        return
    violation = workspace.fetch_row(
        Query(
            "bound_violation",
            ranked_similarities=neighbors.ranked.rows,
            norms=neighbors.join.norms["i"],
            measure=neighbors.join.measure,
        )
    )
    if violation:
        raise measure.file.build_error(
            f"upper_bound is below the similarity: with norm_i {violation['norm_i']:g} and norm_j "
            f"{violation['norm_j']:g}, the bound is {violation['upper_bound']:.6g} and the similarity is "
            f"{violation['similarity']:.6g}. --threshold could prune that pair. Correct the bound, or remove it.",
            near="upper_bound",
        )


def _fetch_preview(
    workspace: Workspace, data: Interactions, fit: Fit, options: SimilarityOptions
) -> tuple[str, list[Row]]:
    """Return the id of the most popular item, and its first neighbors."""
    item_id = workspace.fetch_row(Query("most_popular_item", popularity=fit.model.popularity, items=data.items))[
        "item_id"
    ]
    neighbors = fit.joins.similar.select_lists(replace(options, top_k=PREVIEW_ROWS, threshold=None))
    similar_items = build_similar_items(neighbors, data, options)
    return item_id, workspace.fetch_rows(Query("neighbor_preview", similar_items=similar_items, item_ids=[item_id]))
