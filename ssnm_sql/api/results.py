"""The results of the API: each command's dataclass, extended with frames and with a table for notebooks."""

from collections.abc import Mapping
from dataclasses import asdict
from typing import Any

from ssnm_sql.api.frames import Frame, RunLocation
from ssnm_sql.commands import estimate, evaluate, runs, show, tune
from ssnm_sql.config.operations import ConnectionOptions
from ssnm_sql.config.options import CommandSettings, get_options, get_values
from ssnm_sql.display import TableRows, format_html_table
from ssnm_sql.errors import InputError
from ssnm_sql.store.record import RunRecord


class _MissingFrameError(InputError, AttributeError):
    """A run lacks the requested frame. It is an AttributeError so that `hasattr` and editors' inspection work."""


class Run(RunRecord):
    """The record of a run, with its results as frames."""

    # A slot keeps the session out of `vars` and `asdict`.
    __slots__ = ("_location",)
    _location: RunLocation

    @property
    def similar_items(self) -> Frame:
        """The frame of item_id, similar_item_id, rank, similarity and support."""
        return self._get_frame("similar_items")

    @property
    def similar_users(self) -> Frame:
        """The frame of user_id, similar_user_id, rank, similarity and support."""
        return self._get_frame("similar_users")

    @property
    def cross_similar_items(self) -> Frame:
        """The frame of action, item_id, similar_item_id, rank, similarity and support."""
        return self._get_frame("cross_similar_items")

    @property
    def recommendations(self) -> Frame:
        """The frame of user_id, item_id, rank, score and because_item_id."""
        return self._get_frame("fresh_recommendations" if self.command == "recommend" else "recommendations")

    @property
    def predictions(self) -> Frame:
        """The frame of user_id, item_id, prediction, baseline and neighbors_used."""
        return self._get_frame("predictions")

    def _get_frame(self, name: str) -> Frame:
        if name not in self.outputs:
            available_names = ", ".join(self.outputs) or "no results"
            raise _MissingFrameError(f"Run {self.run_id} has no {name}. It has: {available_names}.")
        if not hasattr(self, "_location"):
            raise _MissingFrameError("A copy of a run record has no frames. Get the run from ssnm_sql.runs().")
        return Frame(self._location, self.run_id, name)

    def __getstate__(self) -> dict[str, Any]:
        # Omit the location, whose session cannot be pickled.
        return vars(self)

    def _repr_html_(self) -> str:
        seconds = sum(self.step_seconds.values())
        caption = f"{self.command} {self.run_id}: {self.measure.get('name')}, {self.status} in {seconds:.1f} s"
        statistics = self.statistics
        merged = statistics.interactions
        row: dict[str, Any] = {"interactions": merged.interactions, "users": merged.users, "items": merged.items}
        if statistics.similarity and statistics.similarity.items_with_neighbors is not None:
            row["items_with_neighbors"] = statistics.similarity.items_with_neighbors
        if statistics.recommendations:
            row["users_covered"] = statistics.recommendations.users_covered
        if statistics.predictions:
            row["predictions"] = statistics.predictions.predictions
        return format_html_table(caption, [row | self.outputs])


class _TabularResult:
    """A result that a notebook shows as a table."""

    def _build_table(self) -> tuple[str, TableRows]:
        """Return the caption and the rows of the table."""
        raise NotImplementedError

    def to_pandas(self) -> Any:
        """Return the rows that a notebook shows, as a pandas DataFrame."""
        import pandas

        _, rows = self._build_table()
        return pandas.DataFrame(rows)

    def _repr_html_(self) -> str:
        return format_html_table(*self._build_table())


class Listing(show.PublishedList, _TabularResult):
    """The published list of one item or user."""

    def _build_table(self) -> tuple[str, TableRows]:
        return f"{self.table} of {self.name or self.id}", self.rows


class Evaluation(evaluate.Evaluation, _TabularResult):
    """The metrics of a model and of the baselines on held-out data."""

    def _build_table(self) -> tuple[str, TableRows]:
        rows = []
        for metric, value in self.metrics.items():
            baseline_values = {baseline: metrics[metric] for baseline, metrics in self.rivals.items()}
            rows.append({"metric": metric, self.measure: value, **baseline_values})
        return _format_caption(f"{self.task} at {self.at}" if self.at else self.task, self), rows


class Tuning(tune.Tuning, _TabularResult):
    """The trials of a search, best first."""

    def _build_table(self) -> tuple[str, TableRows]:
        rows = [trial.metrics | trial.options for trial in self.trials]
        return _format_caption(f"Trials, best {self.metric} first", self), rows


def _format_caption(title: str, result: Evaluation | Tuning) -> str:
    return f"{title}. Split: {result.held_out}. {' '.join(result.findings)}".strip()


class Estimate(estimate.Estimate, _TabularResult):
    """The cost of a run for each interaction cut."""

    def _build_table(self) -> tuple[str, TableRows]:
        return "Pairs to join for each interaction cut; 0 means no cut", list(map(asdict, self.cuts))


class Runs(runs.Runs, _TabularResult):
    """The stored runs, newest first."""

    runs: list[Run]  # type: ignore[assignment]

    def _build_table(self) -> tuple[str, TableRows]:
        published = self.published.values()
        rows = [
            {"run_id": run.run_id, "command": run.command, "status": run.status, "published": run.run_id in published}
            for run in self.runs
        ]
        return "Stored runs", rows


# By the command's result class, which is the first base class of each.
API_RESULT_CLASSES: Mapping[Any, Any] = {
    api_class.__bases__[0]: api_class for api_class in (Run, Listing, Evaluation, Tuning, Estimate, Runs)
}


def wrap_result(result: Any, settings: CommandSettings) -> Any:
    """Return `result` as an instance of its API class, if it has one. `settings` say where its runs are stored."""
    if type(result) not in API_RESULT_CLASSES:
        return result
    api_result = API_RESULT_CLASSES[type(result)](**vars(result))
    if isinstance(api_result, Run):
        api_result._location = _build_location(get_values(settings))
    if isinstance(api_result, Runs):
        api_result.runs[:] = [wrap_result(run, settings) for run in result.runs]
    return api_result


def _build_location(options: Mapping[str, Any]) -> RunLocation:
    """Return the location with absolute paths, since the working directory may change before a frame is read."""
    connection_values = {name: options[name] for name in get_options(ConnectionOptions)}
    connection_values["warehouse"] = connection_values["warehouse"].absolute()
    output = options.get("output")
    return RunLocation(ConnectionOptions(**connection_values), output.expanduser().absolute() if output else None)
