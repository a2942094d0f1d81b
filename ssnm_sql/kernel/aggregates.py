"""Translates SQL aggregates to updates of a row of doubles, which starts as zeros, and to the code that reads it."""

from collections.abc import Callable, Mapping
from functools import cache

from sqlglot import exp

from ssnm_sql.kernel.expressions import (
    NEVER,
    FunctionBody,
    Translator,
    Value,
    build_less_than,
    build_unsupported_error,
)

# The first slot counts the pairs of the group. loops.py relies on that.
PAIR_COUNT = "state[right_index, 0]"
# By aggregate: the number that is subtracted from the count in the divisor.
MOMENT_CORRECTIONS: Mapping[type[exp.Expr], float] = {
    exp.Variance: 1.0,
    exp.Stddev: 1.0,
    exp.StddevSamp: 1.0,
    exp.CovarSamp: 1.0,
    exp.VariancePop: 0.0,
    exp.StddevPop: 0.0,
    exp.CovarPop: 0.0,
}


class Aggregates:
    """The aggregates of one GROUP BY. `pairs` translates their arguments, and `group_body` receives their results."""

    def __init__(self, pairs: Translator, group_body: FunctionBody) -> None:
        self.slot_count = 1
        self._pairs = pairs
        self._group_body = group_body
        # Aggregates share the slots that they have in common.
        self._count_rows = cache(self._add_count)
        self._sum_values = cache(self._add_sum)
        self._compute_mean = cache(self._add_mean)
        self._compute_comoment = cache(self._add_comoment)
        pairs.body.lines.append(f"{PAIR_COUNT} += 1.0")

    def translate(self, node: exp.Expr) -> Value:
        """Return the result of the aggregate `node` for a complete group."""
        if isinstance(node, exp.Count) and isinstance(node.this, exp.Star):
            return Value(PAIR_COUNT, "integer")
        match node, [self._pairs.translate_number(child) for child in node.iter_expressions()]:
            case exp.Count(), [value]:
                return Value(self._count_rows(value.is_null), "integer")
            case exp.Sum(), [value]:
                return Value(self._sum_values(value), value.kind, self._test_empty(value.is_null))
            case exp.Avg(), [value]:
                mean = self._group_body.assign(f"{self._sum_values(value)} / {self._count_rows(value.is_null)}")
                return Value(mean, "double", self._test_empty(value.is_null))
            case exp.Max(), [value]:
                return self._add_extreme(value, value, build_less_than)
            case exp.Min(), [value]:
                return self._add_extreme(value, value, lambda best, new: build_less_than(new, best))
            case exp.ArgMax(), [result, value] if result.is_null == NEVER:
                return self._add_extreme(result, value, build_less_than)
            case _, [first, *others] if type(node) in MOMENT_CORRECTIONS:
                return self._translate_moment(node, first, others[0] if others else first)
        raise build_unsupported_error(node)

    def _allocate_slot(self) -> str:
        self.slot_count += 1
        return f"state[right_index, {self.slot_count - 1}]"

    def _append_update(self, is_skipped: str, statement: str) -> None:
        self._pairs.body.lines.append(statement if is_skipped == NEVER else f"if not {is_skipped}: {statement}")

    def _test_empty(self, is_skipped: str) -> str:
        """Return a flag for a group in which `is_skipped` was true for every pair."""
        return NEVER if is_skipped == NEVER else self._group_body.assign(f"{self._count_rows(is_skipped)} == 0.0")

    def _add_count(self, is_skipped: str) -> str:
        if is_skipped == NEVER:
            return PAIR_COUNT
        slot = self._allocate_slot()
        self._append_update(is_skipped, f"{slot} += 1.0")
        return slot

    def _add_sum(self, value: Value) -> str:
        slot = self._allocate_slot()
        self._append_update(value.is_null, f"{slot} += {value.code}")
        return slot

    def _add_extreme(self, result: Value, value: Value, build_is_better: Callable[[Value, Value], str]) -> Value:
        """Return `result` of the pair with the best `value`."""
        count, best = self._count_rows(value.is_null), self._allocate_slot()
        result_slot = best if result == value else self._allocate_slot()
        is_better = f"({count} == 1.0) | {build_is_better(Value(best, value.kind), value)}"
        is_skipped = self._pairs.body.combine_flags(value.is_null, self._pairs.body.assign(f"not ({is_better})"))
        self._append_update(is_skipped, f"{best}, {result_slot} = {value.code}, {result.code}")
        return Value(result_slot, result.kind, self._test_empty(value.is_null))

    def _add_mean(self, code: str, is_skipped: str) -> tuple[str, str]:
        """Return the running mean of `code`, and the current pair's deviation from the previous mean."""
        count, mean = self._count_rows(is_skipped), self._allocate_slot()
        deviation = self._pairs.body.assign(f"{code} - {mean}")
        self._append_update(is_skipped, f"{mean} += {deviation} / {count}")
        return mean, deviation

    def _add_comoment(self, first: str, second: str, is_skipped: str) -> str:
        """Sum the products of deviations with Welford's algorithm, as both engines do."""
        (_, deviation), (mean, _) = self._compute_mean(first, is_skipped), self._compute_mean(second, is_skipped)
        slot = self._allocate_slot()
        self._append_update(is_skipped, f"{slot} += {deviation} * ({second} - {mean})")
        return slot

    def _translate_moment(self, node: exp.Expr, first: Value, second: Value) -> Value:
        is_skipped = self._pairs.body.combine_flags(*sorted({first.is_null, second.is_null}))
        comoment = self._compute_comoment(first.code, second.code, is_skipped)
        divisor = self._group_body.assign(f"{self._count_rows(is_skipped)} - {MOMENT_CORRECTIONS[type(node)]}")
        code = f"{comoment} / {divisor}"
        if isinstance(node, exp.Stddev | exp.StddevSamp | exp.StddevPop):
            code = f"math.sqrt({code})"
        return Value(self._group_body.assign(code), "double", self._group_body.assign(f"{divisor} <= 0.0"))
