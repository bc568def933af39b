"""scripts/test --all-versions. One real server plays every version, behind a pg_config that gives another number."""
import os
import re
import shutil
import signal
import time

import pytest

PG_CONFIG = shutil.which(os.environ.get("PG_CONFIG", "pg_config"))
MAJORS = [15, 16, 17, 18]
MICROMAMBA = """#!/bin/sh
echo "$*" >>"$0.calls"
for last; do [ "$previous" != --prefix ] || prefix=$last; previous=$last; done
install -D "$(dirname "$0")/pg_config_${last#*=}" "$prefix/bin/pg_config"
"""


@pytest.fixture
def env(checkout):
    """The variables under which PG_CONFIG is 15, and a mock of micromamba has the others."""
    mocks = {f"pg_config_{major}": f'#!/bin/sh\n[ "$1" != --version ] || exec echo PostgreSQL {major}.0\n'
                                   f'exec {PG_CONFIG} "$@"\n' for major in MAJORS}
    for name, text in {**mocks, "micromamba": MICROMAMBA}.items():
        checkout.write(f"mocks/{name}", text)
        (checkout.path / "mocks" / name).chmod(0o755)
    checkout.write("unit.out", "[  PASSED  ] 3 tests.\n")
    return {"PG_CONFIG": f"{checkout.path}/mocks/pg_config_15", "MAMBA_EXE": f"{checkout.path}/mocks/micromamba"}


def summary(result):
    lines = result.stdout.rsplit("\n\n", 1)[-1].splitlines()
    return [line for line in lines if not re.search("pg_cron|pgaudit|periods", line)]


def test_each_version_is_tested_and_every_failure_is_counted(checkout, env):
    checkout.write("scd2.c", (checkout.path / "scd2.c").read_text() + "#ifdef WARN\n#warning a warning\n#endif\n")
    checkout.write("Makefile", (checkout.path / "Makefile").read_text() +
                   "override CFLAGS += $(EXTRA_CXXFLAGS) $(if $(findstring /16/,$(PG_CONFIG)),-DWARN)\n")
    checkout.write("test/server/test_sample.py", "import os\ndef test_a(): assert '/17/' not in os.getenv('PG_CONFIG')")
    checkout.write("test/pg_upgrade/test_sample.py", "import os\ndef test_a():\n"
                   "    assert '/installation-15/' in os.getenv('SCD2_OLD_BINDIR')\n"
                   "    assert '/installation-18/' in os.getenv('SCD2_BINDIR')\n")
    result = checkout.run("test", "--all-versions", "unit", "server", "pg_upgrade", env=env)
    assert summary(result) == [
        "PostgreSQL 18, server: 1 passed, 0 failed",
        "PostgreSQL 18, pg_upgrade: 1 passed, 0 failed",
        "PostgreSQL 15, server: 1 passed, 0 failed",
        "PostgreSQL 17, server: 0 passed, 1 failed",
        "PostgreSQL 17, server: the long tests were left out, because they run on the oldest and the newest version",
        "PostgreSQL 16: 0 passed, 1 failed",
        "PostgreSQL 15, unit: 3 passed, 0 failed",
        "6 passed, 2 failed"], result.stdout + result.stderr
    assert result.returncode == 1 and "a warning" in result.stdout
    assert list(checkout.tmp.iterdir()) == []
    assert [build.name for build in checkout.path.glob("build/*-tuned")] == ["18.0-tuned"]


def test_only_the_missing_versions_are_installed_and_once(checkout, env):
    env["SCD2_PG_CONFIG_17"] = f"{checkout.path}/mocks/pg_config_17"
    for _ in range(2):
        result = checkout.run("test", "--all-versions", "unit", env=env)
        assert (result.returncode, summary(result)[-1]) == (0, "3 passed, 0 failed"), result.stderr
    calls = (checkout.path / "mocks/micromamba.calls").read_text().splitlines()
    assert [call.split(" --override-channels ")[1] for call in calls] == [
        "--channel conda-forge postgresql=18", "--channel conda-forge postgresql=16"]


def test_a_15_that_18_cannot_take_over_is_left_out(checkout, env):
    for major, header in (15, '#define ATTRIBUTE_VERSION_ATTOPTION "pg_attver"'), (18, ""):
        checkout.write(f"{major}/catalog/pg_attribute.h", header)
        mock = checkout.path / f"mocks/pg_config_{major}"
        answer = f'[ "$1" != --includedir-server ] || exec echo {checkout.path}/{major}'
        mock.write_text(mock.read_text().replace("\n", f"\n{answer}\n", 1))
    result = checkout.run("test", "--all-versions", "pg_upgrade", env={**env, "SCD2_OLD_PG_CONFIG": env["PG_CONFIG"]})
    assert summary(result) == [
        "PostgreSQL 18, pg_upgrade: the tests of pg_upgrade were left out, "
        "because PostgreSQL 18.0 is too early a release to take over from PostgreSQL 15.0",
        "0 passed, 0 failed"], result.stderr


@pytest.mark.parametrize("variable, value, message", [
    ("MAMBA_EXE", "absent", "micromamba is missing"),
    ("MAMBA_EXE", "false", "micromamba failed"),
    ("SCD2_PG_CONFIG_16", "absent", "not the pg_config of a PostgreSQL 16"),
])
def test_a_version_that_cannot_be_had_fails_the_run(checkout, env, variable, value, message):
    result = checkout.run("test", "--all-versions", "unit", env={**env, variable: value})
    assert (result.returncode, result.stdout) == (1, "")
    assert message in result.stderr


def test_a_signal_stops_the_jobs(checkout, env):
    started = checkout.path / "started"
    checkout.write("test/scripts/test_sample.py", "import os, time\ndef test_a():\n"
                   f"    os.symlink(f'/proc/{{os.getpid()}}/cwd', '{started}')\n    time.sleep(100)\n")
    with checkout.start("test", "--all-versions", "scripts", env=env) as process:
        while not started.exists():
            assert process.poll() is None
            time.sleep(0.05)
        process.send_signal(signal.SIGTERM)
        assert process.wait(timeout=30) != 0
    deadline = time.monotonic() + 10
    while started.exists() and time.monotonic() < deadline:
        time.sleep(0.05)
    assert not started.exists()
    assert list(checkout.tmp.iterdir()) == []
