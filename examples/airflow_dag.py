"""A daily run and its export to PostgreSQL. A failed audit fails the first task, so nothing is exported."""

from datetime import datetime

from airflow.providers.standard.operators.bash import BashOperator
from airflow.sdk import DAG

with DAG("recommendations", schedule="@daily", start_date=datetime(2026, 1, 1), max_active_runs=1):
    run = BashOperator(task_id="run", bash_command="ssnm-sql run --config /etc/recs/daily.toml --json")
    export = BashOperator(
        task_id="export",
        bash_command="ssnm-sql export --config /etc/recs/daily.toml --to postgresql://recs@db/shop",
        env={"PGPASSWORD": "{{ conn.shop.password }}"},
        append_env=True,
        retries=2,
    )
    run >> export
