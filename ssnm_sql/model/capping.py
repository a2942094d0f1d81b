"""Applies --max-per to ranked lists (sql/3_scoring/caps/)."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from ssnm_sql.config.options import MAX_COUNT
from ssnm_sql.templating.query import Query, Rows
from ssnm_sql.templating.relations import count_rows
from ssnm_sql.workspace import Workspace

# Each further pass multiplies the over-fetch size by this factor.
FETCH_GROWTH_FACTOR = 16


@dataclass(frozen=True)
class Cap:
    """The limit on the entries of one group in a list."""

    item_groups: Rows
    max_per_group: int

    def apply_to_lists(self, lists: Rows, columns: Sequence[str], list_length: int) -> Query:
        """Return the first `list_length` entries of each of `lists` that are within the cap.

        `columns` are the list key, the candidate key, and the payload columns other than the rank.
        """
        list_key, candidate_key, *payload_columns = columns
        return Query(
            "capped_lists",
            lists=lists,
            item_groups=self.item_groups,
            list_key=list_key,
            candidate_key=candidate_key,
            payload_columns=payload_columns,
            max_per_group=self.max_per_group,
            list_length=list_length,
        )

    def build_complete_lists(
        self,
        workspace: Workspace,
        lists: Rows,
        fetch_size: int,
        fetch_lists: Callable[[int, Rows], Rows],
        columns: Sequence[str],
        list_length: int,
    ) -> Rows:
        """Cap `lists`, which have up to `fetch_size` entries, and fetch more for those that become incomplete.

        `fetch_lists` takes a larger size and the keys of those lists. See `apply_to_lists` for the other parameters.
        """
        capped = workspace.materialize(self.apply_to_lists(lists, columns, list_length))
        truncated = Query(
            "truncated_lists",
            lists=lists,
            capped_lists=capped,
            item_groups=self.item_groups,
            list_key=columns[0],
            fetch_size=fetch_size,
            list_length=list_length,
            max_per_group=self.max_per_group,
        )
        if fetch_size == MAX_COUNT or workspace.fetch_row(count_rows(truncated)).get("row_count") == 0:
            return capped
        # A rendered script cannot loop, so its second pass has no size limit.
        fetch_size = MAX_COUNT if workspace.is_dry_run else min(fetch_size * FETCH_GROWTH_FACTOR, MAX_COUNT)
        keys = workspace.materialize(truncated)
        longer_lists = fetch_lists(fetch_size, keys)
        new_lists = self.build_complete_lists(workspace, longer_lists, fetch_size, fetch_lists, columns, list_length)
        return Query("replaced_lists", old_lists=capped, new_lists=new_lists, truncated_lists=keys, list_key=columns[0])
