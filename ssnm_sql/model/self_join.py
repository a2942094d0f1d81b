"""Builds the vectors and norms of both sides of the self-join, and ranks the similarities between them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from math import isqrt

from ssnm_sql.config.model import SimilarityOptions
from ssnm_sql.measure.compiler import Measure, compile_file
from ssnm_sql.model.item_catalog import ItemCatalog, build_attributes
from ssnm_sql.model.observations import Observations, resolve_window
from ssnm_sql.planner.join import RankedTable
from ssnm_sql.planner.similarity_join import SimilarityJoin, VectorSide, rank_similarities
from ssnm_sql.templating.query import Query, Rows
from ssnm_sql.templating.relations import filter_by_keys, union_all
from ssnm_sql.workspace import Workspace


@dataclass(frozen=True)
class SelfJoin:
    """The inputs of the join by side: "i" has the items that get lists, and "j" those that may appear in them."""

    sides: Mapping[str, Observations]
    vectors: Mapping[str, Rows]
    norms: Mapping[str, Rows | None]
    measure: Measure
    options: SimilarityOptions
    learns_weights: bool
    # The columns of the observations, other than the value, that the pairs have.
    payload_columns: Sequence[str]

    @property
    def has_identical_sides(self) -> bool:
        return self.sides["i"] is self.sides["j"]


def prepare_self_join(
    workspace: Workspace,
    left: Observations,
    right: Observations,
    options: SimilarityOptions,
    *,
    learns_weights: bool = False,
    item_catalog: ItemCatalog | None = None,
) -> SelfJoin:
    """Compute the vectors and norms of `left` and `right`, which are the same object or two actions.

    `learns_weights` adds the columns that learned weights need. `item_catalog` provides the measure's attributes.
    """
    measure = _specialize_measure(workspace, left, right, options)
    requires_time = bool(measure.uses_order or options.window)
    has_positions = requires_time or (learns_weights and left.data.has_times)
    customer_columns = ["customer"] if left.data.basket_customers else []
    payload_columns = [
        *(["position"] if has_positions else []),
        *(["time"] if requires_time else []),
        *customer_columns,
    ]
    attributes = build_attributes(workspace, measure, item_catalog)

    def build_side(side: Observations, other_side: Observations) -> tuple[Rows, Rows | None]:
        rows = side.cut
        if has_positions:
            rows = Query(
                "positions",
                cut=rows,
                other_cut=None if other_side is side else other_side.cut,
                payload_columns=["value", *(["residual"] if measure.uses_residuals else []), *customer_columns],
                requires_time=requires_time,
            )
        vectors: Rows = Query(
            "vectors", cut=rows, measure=measure, payload_columns=payload_columns, learns_weights=learns_weights
        )
        # The vectors are read three times, so they are materialized unless they are a plain projection.
        if measure.windows or measure.uses_residuals or payload_columns or learns_weights:
            vectors = workspace.materialize(vectors)
        norms = Query("norms", vectors=vectors, item_attributes=attributes, measure=measure)
        return vectors, workspace.materialize(norms) if measure.norm or measure.terms else None

    vectors_i, norms_i = build_side(left, right)
    vectors_j, norms_j = (vectors_i, norms_i) if right is left else build_side(right, left)
    return SelfJoin(
        sides={"i": left, "j": right},
        vectors={"i": vectors_i, "j": vectors_j},
        norms={"i": norms_i, "j": norms_j},
        measure=measure,
        options=options,
        learns_weights=learns_weights,
        payload_columns=payload_columns,
    )


def _specialize_measure(
    workspace: Workspace, left: Observations, right: Observations, options: SimilarityOptions
) -> Measure:
    """Compile the measure again with what is known about the data, and with its totals."""
    rows = left.cut if right is left else union_all(left.cut, right.cut, "user_key", "item_key")
    totals = Query("totals", cut=rows, num_users=options.num_users)
    return compile_file(
        left.measure.file,
        left.measure.parameters,
        all_ones=all(side.data.min_value == side.data.max_value == 1 for side in (left, right)),
        same_sides=right is left,
        totals=workspace.materialize(totals) if left.measure.uses_totals else None,
    )


def rank_neighbors(
    workspace: Workspace,
    join: SelfJoin,
    top_k: int,
    *,
    source_items: Rows | None = None,
    candidate_items: Rows | None = None,
) -> RankedTable:
    """Materialize the `top_k` most similar `candidate_items` for each of `source_items`. None means all items."""
    measure, options, left, right = join.measure, join.options, join.sides["i"], join.sides["j"]
    vectors = {
        "i": filter_by_keys(join.vectors["i"], source_items, "item_key"),
        "j": filter_by_keys(join.vectors["j"], candidate_items, "item_key"),
    }
    window = resolve_window(measure, options)
    weights_by_position = join.learns_weights and "position" in join.payload_columns
    requires_two_customers = "customer" in join.payload_columns and options.min_support > 1
    item_pairs = Query(
        "item_pairs", vectors_i=vectors["i"], vectors_j=vectors["j"], payload_columns=join.payload_columns
    )
    cooccurrences = Query(
        "cooccurrences",
        item_pairs=item_pairs,
        measure=measure,
        learns_weights=join.learns_weights,
        weights_by_position=weights_by_position,
        window=window,
        requires_two_customers=requires_two_customers,
    )
    similarities = Query(
        "similarities",
        cooccurrences=cooccurrences,
        norms_i=join.norms["i"],
        norms_j=join.norms["j"],
        measure=measure,
        min_support=options.min_support,
        keep_self=options.keep_self or not join.has_identical_sides,
        shrinkage=options.shrinkage,
    )

    def describe_side(name: str) -> VectorSide:
        is_read = {
            f"position_{name}": window or weights_by_position,
            "user_weight": name == "i" and join.learns_weights,
            "customer_i": name == "i" and requires_two_customers,
        }
        columns = [*measure.get_payload_columns(name), *(column for column in is_read if is_read[column])]
        side = join.sides[name]
        item_count = side.data.estimate_key_count(options.roles[1])
        return VectorSide(vectors[name], join.norms[name], columns, item_count, side.effect.rows)

    similarity_join = SimilarityJoin(
        similarities=similarities,
        top_k=top_k,
        sides={name: describe_side(name) for name in join.sides},
        payload_columns=join.payload_columns,
        measure=measure,
        window=window,
        learns_weights=join.learns_weights,
        pair_count=isqrt(left.effect.pairs * right.effect.pairs),
        user_count=right.effect.users,
    )
    return rank_similarities(workspace, similarity_join, options)
