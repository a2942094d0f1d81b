"""Compiles the SQL of a top-k join to a Numba kernel, and runs that kernel on arrays.

`compiler`, `expressions` and `aggregates` generate source code on the driver. `tile`, `loading` and `spark_task` run
it. Spark serializes those three with each task, so they must not import modules from outside this package.
"""
