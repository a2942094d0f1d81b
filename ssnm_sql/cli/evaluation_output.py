"""The output of `evaluate`, `tune` and `estimate`."""

from typing import TYPE_CHECKING

from ssnm_sql.cli.input_summary import format_feedback_lines, format_input_lines, format_note_lines
from ssnm_sql.cli.printing import format_percentage, print_lines, print_table
from ssnm_sql.run_statistics import RunStatistics, SimilarityStatistics

if TYPE_CHECKING:
    from ssnm_sql.commands.estimate import Estimate
    from ssnm_sql.commands.evaluate import Evaluation
    from ssnm_sql.commands.tune import Tuning


def print_evaluation(evaluation: "Evaluation") -> None:
    """Print the split of `evaluation`, its metrics, and its comparison with the baselines."""
    counts = evaluation.counts
    training, model = RunStatistics.from_counts(counts), SimilarityStatistics.from_counts(counts)
    test_text = (
        f"{counts['test_pairs']:,} pairs of {counts['test_users']:,} users, {counts['new_test_users']:,} of them new"
    )
    if evaluation.task == "ranking":
        test_text += f"; {counts['test_users'] - counts['users_covered']:,} users got no list"
    print_lines(
        [
            ("Split", evaluation.held_out),
            ("Training", f"{counts['training_interactions']:,} interactions"),
            *format_note_lines(training.read),
            *format_feedback_lines(training.interactions),
            ("Model", f"{model.neighbors:,} neighbors; {model.undefined_scores:,} undefined similarities dropped"),
            ("Test", test_text),
        ]
    )
    print()
    metrics_by_system = {"model": evaluation.metrics, **evaluation.rivals}
    rows = []
    for metric in evaluation.metrics:
        values = {system: metrics[metric] for system, metrics in metrics_by_system.items()}
        rows.append({"metric": _format_metric_name(metric, evaluation.at), **values})
    print_table(rows)
    _print_comparison(evaluation)


def print_tuning(tuning: "Tuning") -> None:
    """Print the trials of `tuning`, and the comparison of the best trial with the baselines."""
    metric_names = (tuning.metric, "ndcg" if tuning.task == "ranking" else "mae")
    rows = []
    for trial in tuning.trials:
        metrics = {_format_metric_name(name, tuning.at): trial.metrics[name] for name in metric_names}
        rows.append({"trial": trial.label, **metrics, "pairs": trial.pairs, "seconds": trial.seconds})
    print_table(rows)
    print()
    texts = {"Split": tuning.held_out, "Best": tuning.trials[0].label, "Saved": tuning.saved, "Report": tuning.report}
    print_lines((label, text) for label, text in texts.items() if text)
    _print_comparison(tuning)


def print_estimate(estimate: "Estimate") -> None:
    """Print the history lengths of `estimate`, and the effect of each interaction cut."""
    role = estimate.histories_of
    lengths = ", ".join(f"{percent}% up to {length:,}" for percent, length in estimate.history_lengths.items())
    print_lines([*format_input_lines(RunStatistics.from_counts(estimate.counts)), ("History length", lengths)])
    if estimate.heaviest:
        print()
        print_table(
            [{f"most active {role}s": row["id"], "interactions": row["interactions"]} for row in estimate.heaviest]
        )
    print()
    print_table(
        [
            {
                "interaction cut": effect.cut or "none",
                "pairs to join": effect.pairs,
                f"{role}s cut": effect.users_cut,
                f"share of {role}s": format_percentage(effect.users_cut, effect.users),
                "rows cut": effect.rows_cut,
                "": "exceeds --max-pairs" if effect.pairs > estimate.max_pairs else "",
            }
            for effect in estimate.cuts
        ]
    )
    if estimate.report:
        print_lines([("Report", estimate.report)])


def _print_comparison(result: "Evaluation | Tuning") -> None:
    print(f"\nComparison by {_format_metric_name(result.judged_by, result.at)}, on the same users:")
    print_table(result.build_table_rows())
    print("", *result.findings, sep="\n")


def _format_metric_name(metric: str, list_length: int | None) -> str:
    return f"{metric}@{list_length}" if list_length else metric
