"""An adapter that runs Mahout's item-based Hadoop jobs and its Spark drivers on ssnm-sql's model."""

from collections.abc import Sequence

from ssnm_sql.errors import InputError, format_suggestion
from ssnm_sql.mahout import hadoop_flags, spark_flags

JOBS = (*hadoop_flags.JOBS, *spark_flags.JOBS)


def run_job(arguments: Sequence[str]) -> None:
    """Run the job that `arguments` describe: its name and its flags, as they follow `mahout` on a command line."""
    job, *job_arguments = arguments or ["--help"]
    # The job modules are imported after parsing, so that --help and usage errors do not wait for the model's imports.
    if job in ("--help", "-h"):
        print(f"Usage: ssnm-sql mahout {{{','.join(JOBS)}}} [Mahout's flags]. Each job takes --help.")
    elif job in hadoop_flags.JOBS:
        flags = hadoop_flags.parse_flags(job, job_arguments)
        from ssnm_sql.mahout.hadoop_jobs import run_hadoop_job

        run_hadoop_job(flags)
    elif job in spark_flags.JOBS:
        flags = spark_flags.parse_flags(job, job_arguments)
        from ssnm_sql.mahout.spark_jobs import run_spark_driver

        run_spark_driver(flags)
    else:
        raise InputError(f"Unknown Mahout job '{job}'.{format_suggestion(job, JOBS)} Use {', '.join(JOBS)}.")
