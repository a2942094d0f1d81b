"""Declares everything that a run stores: the public results with their schemas, and the private tables."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class ResultSchema:
    """The schema of a public result. Its rows form lists, with one row per candidate."""

    name: str
    # The command that publishes the result.
    command: str
    # The columns that identify a list.
    key_columns: tuple[str, ...]
    candidate_column: str
    score_column: str
    # Whether the result has a `rank` column.
    is_ranked: bool = True

    @property
    def candidate_role(self) -> Literal["item", "user"]:
        """Whether the candidates are items or users."""
        return "user" if self.candidate_column.endswith("user_id") else "item"

    @property
    def sort_columns(self) -> tuple[str, ...]:
        """The columns that order the rows by list, and then by rank or, without ranks, by candidate."""
        return (*self.key_columns, "rank" if self.is_ranked else self.candidate_column)

    @property
    def is_recommendation_list(self) -> bool:
        """Whether the rows are the top-N items of users."""
        return self.name in ("recommendations", "fresh_recommendations")

    @property
    def is_neighbor_list(self) -> bool:
        """Whether the rows are the neighbors of the compared items or users, under the primary action."""
        return self.name in ("similar_items", "similar_users")


RESULT_SCHEMAS: Mapping[str, ResultSchema] = {
    schema.name: schema
    for schema in (
        ResultSchema("similar_items", "run", ("item_id",), "similar_item_id", "similarity"),
        ResultSchema("similar_users", "run", ("user_id",), "similar_user_id", "similarity"),
        ResultSchema("cross_similar_items", "run", ("action", "item_id"), "similar_item_id", "similarity"),
        ResultSchema("recommendations", "run", ("user_id",), "item_id", "score"),
        ResultSchema("fresh_recommendations", "recommend", ("user_id",), "item_id", "score"),
        ResultSchema("predictions", "predict", ("user_id",), "item_id", "prediction", is_ranked=False),
    )
}

# The names of the results that each command can publish.
PUBLIC_RESULTS: Mapping[str, tuple[str, ...]] = {
    command: tuple(name for name, schema in RESULT_SCHEMAS.items() if schema.command == command)
    for command in dict.fromkeys(schema.command for schema in RESULT_SCHEMAS.values())
}

RECORD_TABLE = "record"

# The tables that only later commands read, with their descriptions.
PRIVATE_TABLES: Mapping[str, str] = {
    "item_statistics": "One row per item: its key, popularity, bias, demand, trend, eligibility and --max-per group.",
    "weights": "The learned item-to-item weights, by item key.",
    "action_rates": "The fitted rates of the auxiliary actions.",
    "repurchase_rates": "The repurchase rate of each item.",
    "user_profiles": "The weighted histories of the target users, which `show --why` reads.",
    "scoring_neighbors": "The neighbor lists used for scoring, if they differ from the public lists.",
    "exclusions": "The (user, item) id pairs of --exclude, which `recommend` inherits.",
    RECORD_TABLE: "One row: the run record as JSON. An --output directory has run.json instead.",
}


def require_declared_table(command: str, name: str) -> None:
    """Raise ValueError unless `name` is a public result of `command` or a private table."""
    if name not in PUBLIC_RESULTS[command] and name not in PRIVATE_TABLES:
        raise ValueError(f"Table {name!r} is not declared for command {command!r}. Declare it in store/results.py.")
