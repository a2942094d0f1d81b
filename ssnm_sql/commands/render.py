"""The `render` command: generates the SQL statements of a run without executing them."""

from ssnm_sql.commands.common import create_record, open_validated_workspace
from ssnm_sql.commands.run import execute_run
from ssnm_sql.config.commands import RunSettings
from ssnm_sql.config.loading import update_settings
from ssnm_sql.engines.data import Column, Relation
from ssnm_sql.engines.recording import open_recorder
from ssnm_sql.errors import InputError
from ssnm_sql.measure.compiler import load_measure
from ssnm_sql.store.script import ScriptDestination
from ssnm_sql.templating import dialect

# The table that the script reads if there is no --input.
PLACEHOLDER_INPUT = Relation(
    dialect.build_table("interactions"),
    [
        Column("user_id", "string"),
        Column("item_id", "string"),
        Column("value", "fraction", "double"),
        Column("timestamp", "time"),
    ],
)


def render(settings: RunSettings) -> list[str]:
    """Return the statements of a run under `settings`, with the step names as comments. No input row is read."""
    if settings.ingest.action_col:
        raise InputError(
            "`render` does not support --action-col, because a run has one join per action and `render` reads no rows. "
            "`ssnm-sql run --verbose` logs every statement of a run."
        )
    measure = load_measure(settings.similarity.measure_options)
    if settings.ingest.input is None:
        settings = update_settings(settings, {"input": PLACEHOLDER_INPUT})
    with open_validated_workspace(settings, open_recorder) as workspace:
        record = create_record(workspace, "run", settings, measure)
        with ScriptDestination(workspace, settings, record) as destination:
            execute_run(destination, settings)
    return workspace.engine.get_script()
