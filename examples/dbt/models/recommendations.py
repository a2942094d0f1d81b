import ssnm_sql


def model(dbt, session):
    dbt.config(materialized="table")
    run = ssnm_sql.run(dbt.ref("orders"), session=session, top_n=5)
    return run.recommendations.to_pandas()
