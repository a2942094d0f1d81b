"""The charts of the reports, as SVG. They correspond to the paper's Figures 2 to 5."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from io import StringIO
from itertools import accumulate
from math import inf
from pathlib import Path

from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter, NullFormatter

from ssnm_sql.engines.data import Row


@dataclass(frozen=True)
class Chart:
    """A rendered chart."""

    title: str
    caption: str
    svg: str


def plot_history_lengths(users_by_length: Mapping[int, int], role: str) -> Chart:
    """Plot the complementary cumulative distribution of `users_by_length`, which counts histories of `role`."""
    lengths = sorted(users_by_length, reverse=True)
    cumulative_counts = list(accumulate(users_by_length[length] for length in lengths))
    axes = _create_axes("interactions", f"share of {role}s with at least as many")
    axes.step(lengths, [count / cumulative_counts[-1] for count in cumulative_counts], where="post")
    axes.set_yscale("log")
    caption = "The cost of a history is quadratic in its length, so the longest histories dominate the run time."
    return _render_chart("History lengths", caption, axes)


def plot_popularity(rows: Sequence[Row], role: str) -> Chart:
    """Plot the `rows` of popularity_by_cut.sql, for histories of `role`, with one line per cut."""
    ranked_role = "item" if role == "user" else "user"
    axes = _create_axes(f"{ranked_role}s, most popular first", f"{role}s")
    ranks = [row["popularity_rank"] for row in rows]
    columns = rows[0] if rows else ()
    for cut in sorted(int(name.removeprefix("cut_")) for name in columns if name.startswith("cut_")):
        user_counts = [row[f"cut_{cut}"] for row in rows]
        if cut:
            axes.plot(ranks, user_counts, linewidth=1.2, label=f"cut {cut}")
        else:
            axes.plot(ranks, user_counts, linewidth=1.2, label="no cut", color="black", zorder=3)
    axes.legend(frameon=False, fontsize="small")
    caption = "Expected counts after the cut. The closer a line is to the black line, the less its cut distorts them."
    return _render_chart("Popularity under each cut", caption, axes)


def plot_cost_by_cut(cut_effects: Sequence[Row]) -> Chart:
    """Plot the pair count of each of `cut_effects`. The last entry must be the one without a cut."""
    axes = _create_axes("interaction cut", "pairs to join")
    effects = [effect for effect in cut_effects if effect["cut"]]
    cuts, pair_counts = [effect["cut"] for effect in effects], [effect["pairs"] for effect in effects]
    axes.plot(cuts, pair_counts, marker="o", label="with the cut")
    axes.axhline(cut_effects[-1]["pairs"], color="black", linestyle="--", linewidth=1, label="no cut")
    axes.yaxis.set_major_formatter(EngFormatter(sep=""))
    axes.set_ylim(bottom=0)
    axes.legend(frameon=False)
    caption = "The run time grows with the number of pairs. The report of tune also shows the quality."
    return _render_chart("Cost by interaction cut", caption, axes)


def plot_quality_by_cut(trials: Sequence[Row], metric: str, baselines: Mapping[str, float]) -> Chart:
    """Plot `baselines`, and `metric` and cost for the largest group of `trials` that differ only in the cut."""
    groups = defaultdict(list)
    for trial in trials:
        groups[repr(trial["options"] | {"interaction_cut": None})].append(trial)
    largest_group = max(groups.values(), key=len)
    points = sorted(
        (trial["options"]["interaction_cut"] or inf, trial["metrics"][metric], trial["pairs"])
        for trial in largest_group
    )
    cuts, metric_values, pair_counts = zip(*points, strict=True)
    positions = range(len(cuts))
    axes = _create_axes("interaction cut", metric)
    axes.set_xscale("linear")
    axes.set_xticks(positions, ["none" if cut == inf else str(cut) for cut in cuts])
    axes.plot(positions, metric_values, marker="o")
    _draw_baselines(axes, metric, baselines)
    axes.yaxis.label.set_color("C0")
    cost_axes = axes.twinx()
    cost_axes.plot(positions, pair_counts, marker="s", linestyle="--", color="C1")
    cost_axes.set_ylabel("pairs to join", color="C1")
    cost_axes.yaxis.set_major_formatter(EngFormatter(sep=""))
    cost_axes.set_ylim(0, 1.3 * max(pair_counts) or 1)
    measure = Path(largest_group[0]["options"]["measure"]).stem
    caption = f"For {measure}, with all other options fixed. The gray lines are the baselines."
    return _render_chart("Quality and cost by interaction cut", caption, axes)


def plot_quality_by_time(trials: Sequence[Row], metric: str, baselines: Mapping[str, float]) -> Chart:
    """Plot `metric` against the run time of each of `trials`, and `baselines` as horizontal lines."""
    axes = _create_axes("seconds to fit and score", metric)
    axes.set_xscale("linear")
    trials_by_measure = defaultdict(list)
    for trial in trials:
        trials_by_measure[Path(trial["options"]["measure"]).stem].append(trial)
    for measure, measure_trials in trials_by_measure.items():
        seconds = [trial["seconds"] for trial in measure_trials]
        metric_values = [trial["metrics"][metric] for trial in measure_trials]
        # matplotlib parses text between dollar signs as math.
        axes.scatter(seconds, metric_values, s=22, alpha=0.8, label=measure.replace("$", r"\$"))
    _draw_baselines(axes, metric, baselines)
    axes.set_xlim(0, 1.05 * max(trial["seconds"] for trial in trials) or 1)
    axes.legend(frameon=False, fontsize="small", loc="upper left", bbox_to_anchor=(1, 1))
    return _render_chart("Quality by run time", "Each point is one trial.", axes)


def _create_axes(x_label: str, y_label: str) -> Axes:
    axes = Figure(figsize=(5.6, 3.6), layout="constrained").add_subplot()
    axes.set(xlabel=x_label, ylabel=y_label, xscale="log")
    axes.grid(alpha=0.25)
    axes.spines["top"].set_visible(False)
    axes.xaxis.set_major_formatter(EngFormatter(sep=""))
    axes.xaxis.set_minor_formatter(NullFormatter())
    return axes


def _draw_baselines(axes: Axes, metric: str, baselines: Mapping[str, float]) -> None:
    """Draw `baselines`, and widen the y-axis so that it does not magnify noise."""
    for (name, value), style in zip(baselines.items(), ("--", ":", "-."), strict=False):
        axes.axhline(value, color="0.35", linestyle=style, linewidth=1, label=name)
    min_value, max_value = axes.dataLim.intervaly
    axes.set_ylim(0.9 * min_value if metric in ("rmse", "mae") else 0, 1.08 * max_value or 1)


def _render_chart(title: str, caption: str, axes: Axes) -> Chart:
    svg = StringIO()
    figure = axes.figure
    assert isinstance(figure, Figure)
    # The salt makes element ids unique among the charts of one page.
    with rc_context({"svg.fonttype": "none", "svg.hashsalt": title}):
        figure.savefig(svg, format="svg", metadata=dict.fromkeys(("Date", "Creator", "Format", "Type")))
    return Chart(title, caption, "<svg" + svg.getvalue().partition("<svg")[2])
