"""Fixtures for tests against the server that the PG* variables name, as a superuser."""
import itertools
import os

import psycopg
import pytest

numbers = itertools.count()


def pytest_configure(config):
    config.addinivalue_line("markers", "long: a long test of what does not differ between server versions")


def pytest_collection_modifyitems(items):
    if os.environ.get("SCD2_SKIP_LONG_TESTS"):
        for item in items:
            if item.get_closest_marker("long"):
                item.add_marker(pytest.mark.skip(reason="SCD2_SKIP_LONG_TESTS is set"))


@pytest.fixture(scope="session")
def template():
    name = f"scd2_template_{os.getpid()}"
    with psycopg.connect(dbname="postgres", autocommit=True) as admin:
        admin.execute(f"CREATE DATABASE {name} TEMPLATE template0")
    with psycopg.connect(dbname=name, autocommit=True) as connection:
        connection.execute("CREATE EXTENSION scd2")
    yield name
    with psycopg.connect(dbname="postgres", autocommit=True) as admin:
        admin.execute(f"DROP DATABASE {name} WITH (FORCE)")


@pytest.fixture
def database(template):
    """The name of a scratch database with scd2 installed."""
    name = f"scd2_test_{os.getpid()}_{next(numbers)}"
    with psycopg.connect(dbname="postgres", autocommit=True) as admin:
        admin.execute(f"CREATE DATABASE {name} TEMPLATE {template} STRATEGY FILE_COPY")
        admin.execute(f"ALTER DATABASE {name} SET TimeZone = 'UTC'")
        yield name
        admin.execute(f"DROP DATABASE {name} WITH (FORCE)")


@pytest.fixture
def db(database):
    """An autocommit connection to the scratch database."""
    with psycopg.connect(dbname=database, autocommit=True) as connection:
        yield connection


@pytest.fixture
def other(database):
    """A second connection."""
    with psycopg.connect(dbname=database, autocommit=True) as connection:
        yield connection
