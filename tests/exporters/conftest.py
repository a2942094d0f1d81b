"""Servers and stored runs that the export tests share."""

import secrets

import pytest
from support.exports import StoredRun, build_ids
from support.servers import PostgresServer, RedisServer


@pytest.fixture(scope="module")
def postgres():
    with PostgresServer.run_temporarily(arguments=("-c", "wal_level=logical", "-c", "fsync=off")) as server:
        yield server


@pytest.fixture
def redis():
    with RedisServer.run_temporarily() as server:
        yield server


@pytest.fixture
def namespace():
    return f"shop_{secrets.token_hex(4)}"


@pytest.fixture(scope="session")
def old_run(tmp_path_factory):
    run = StoredRun(tmp_path_factory.mktemp("old"), build_ids(0, 60))
    assert all(run.lists.values())
    return run


@pytest.fixture(scope="session")
def new_run(tmp_path_factory):
    """A run that has half of the ids of old_run, and some new ids."""
    return StoredRun(tmp_path_factory.mktemp("new"), build_ids(30, 80))


@pytest.fixture(scope="session")
def large_run(tmp_path_factory):
    """A run whose export has about 6 MB."""
    return StoredRun(tmp_path_factory.mktemp("large"), [f"{number:0>80}" for number in range(4000)])


@pytest.fixture(scope="session")
def run_without_recommendations(tmp_path_factory):
    return StoredRun(tmp_path_factory.mktemp("neighbors"), build_ids(0, 60), top_n=0)
