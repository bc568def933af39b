"""Each way to install gives a copy that runs the README's example, and each way to remove it leaves nothing."""
import re
from pathlib import Path

import pytest

from private_postgres import cluster_under, under
from sandbox import REPO, pg_config
from test_docs import EXAMPLE, run_examples, with_output

ORIGINS = {"sql": """
    SELECT pg_read_file('/proc/self/maps'), setting FROM pg_config WHERE name = 'SHAREDIR' \\g (format=unaligned)
"""}


def machine_files():
    files = [*Path(pg_config("pkglibdir")).glob("scd2*"), *Path(pg_config("sharedir")).glob("extension/scd2*"),
             *Path("/var/lib/dpkg/info").glob("*-scd2.*")]
    return {file: file.stat().st_ctime_ns for file in files}


@pytest.fixture
def root(sandbox):
    """The directory that stands for / in an installation."""
    before = machine_files()
    yield sandbox.folder()
    assert machine_files() == before


def check_readme_example(root, release):
    examples = list(EXAMPLE.finditer((REPO / "README.md").read_text("utf-8")))
    assert any("scd2.apply" in example["sql"] and "```output" in example[0] for example in examples)

    with cluster_under(root) as cluster:
        *printed, origins = run_examples([*examples, ORIGINS], cluster.conninfo(), root)
        assert [with_output(*pair) for pair in zip(examples, printed)] == [example[0] for example in examples]
        with cluster.connect() as db:
            versions = db.execute("SELECT extversion FROM pg_extension WHERE extname = 'scd2'").fetchall()
            updates = db.execute("SELECT source FROM pg_extension_update_paths('scd2')"
                                 " WHERE target = %s AND path IS NOT NULL", [release]).fetchall()

    # The session that ran the example had this copy in memory, and no other.
    assert set(re.findall(r"/\S*/scd2\.so", origins)) == {str(under(root, "pkglibdir") / "scd2.so")}
    assert origins.endswith(f"|{under(root, 'sharedir')}")
    assert versions == [(release,)]
    earlier = {script.stem.split("--")[1] for script in REPO.glob("sql/releases/*.sql")} - {release}
    assert {source for (source,) in updates} >= earlier


def check_command(sandbox, command, root, release):
    assert sandbox.run(command, "--version") == f"scd2 {release}\n"
    folder = sandbox.folder()
    (folder / "2024-01-01.csv").write_text("id,city\n1,York\n")
    (folder / "2024-01-02.csv").write_text("id;city\n1;Bath\n")
    with cluster_under(root) as cluster:
        load = [command, "load", "history", folder, "--key", "id", "--dbname", cluster.conninfo()]
        assert "Loaded 2 files: 1 inserted, 1 versioned" in sandbox.run(*load, as_caller=True)
        assert "Loaded 0 files" in sandbox.run(*load, as_caller=True)


def check_removed(root):
    assert list(root.glob("usr/**/*scd2*")) == []


def check_make_install(sandbox, sources, root, release):
    without_python = {"PATH": f"/usr/lib/ccache:{sandbox.path_without('python*')}"}
    sandbox.run("make", cwd=sources, env=without_python)
    sandbox.run("make", "install", f"DESTDIR={root}", cwd=sources, env=without_python)
    check_readme_example(root, release)
    check_command(sandbox, root / "usr/local/bin/scd2", root, release)
    sandbox.run("make", "uninstall", f"DESTDIR={root}", cwd=sources)
    check_removed(root)


def test_from_a_git_url(sandbox, root, release):
    clone = sandbox.clone()
    check_make_install(sandbox, clone, root, release)
    assert sandbox.run("git", "status", "--porcelain", cwd=clone) == ""


def test_from_the_archive(sandbox, archive, root, release):
    check_make_install(sandbox, sandbox.unzip(archive), root, release)


@pytest.mark.parametrize("calls", [[["tuned"], ["install"]], [["tuned", "install"]]])
def test_make_install_takes_the_tuned_library(sandbox, root, calls):
    """Even beside an outdated object. The tuning is mocked: scripts/test --tuned runs the real one."""
    clone = sandbox.clone()
    (clone / "scripts/tune").write_text('#!/bin/sh\necho tuned >>"$1"\n')
    sandbox.run("mkdir", "joined", cwd=clone)
    sandbox.run("touch", "--date=2000-01-01", "joined/api.o", cwd=clone)
    for goals in calls:
        sandbox.run("make", *goals, f"DESTDIR={root}", cwd=clone)
    assert (under(root, "pkglibdir") / "scd2.so").read_bytes() == b"tuned\n"

    for changed, tunings in ("README.md", 1), ("src/pg/error.h", 2):
        sandbox.run("touch", changed, cwd=clone)
        sandbox.run("make", "tuned", cwd=clone)
        assert (clone / "scd2.so").read_bytes() == b"tuned\n" * tunings
    sandbox.run("make", "clean", cwd=clone)
    assert list(clone.glob("*.so")) == []


@pytest.mark.parametrize("arguments, hidden, message", [
    (["CXX=false"], "none", "tuning needs GCC 10 or later"),
    ([], "setpriv", "tuning needs Linux"),
])
def test_make_tuned_says_what_it_lacks(sandbox, arguments, hidden, message):
    clone = sandbox.clone()
    said = sandbox.refusal("make", "tuned", *arguments, cwd=clone, env={"PATH": sandbox.path_without(hidden)})
    assert message in said and "make builds scd2 without tuning" in said
    assert list(clone.glob("*.so")) == []


def test_from_the_archive_through_pgxnclient(sandbox, archive, root, release):
    # With DESTDIR there is no need for sudo, and env stands in for it.
    options = ["--pg_config", sandbox.env["PG_CONFIG"], "--sudo", "env", "--", archive]
    sandbox.run("pgxn", "install", *options, env={"DESTDIR": str(root)})
    check_readme_example(root, release)

    with cluster_under(root) as cluster, cluster.connect() as db:
        sandbox.run("pgxn", "load", "--pg_config", under(root, "bindir") / "pg_config", "--dbname", cluster.conninfo(),
                    archive)
        assert db.execute("SELECT count(*) FROM scd2.tables").fetchone() == (0,)

    sandbox.run("pgxn", "uninstall", *options, env={"DESTDIR": str(root)})
    check_removed(root)


def test_from_the_deb(sandbox, deb, root, release):
    package = deb.name.split("_")[0]
    dpkg = ["dpkg", f"--root={root}", f"--log={root}/dpkg.log", "--force-not-root"]
    database = root / "var/lib/dpkg"
    sandbox.run("mkdir", "--parents", database / "info", database / "updates")
    assert "dependency problems" in sandbox.refusal(*dpkg, "--install", deb)

    # The machine's list of packages meets the dependencies.
    sandbox.run("cp", "/var/lib/dpkg/status", database)
    sandbox.run(*dpkg, "--install", deb)
    check_readme_example(root, release)
    check_command(sandbox, root / "usr/bin/scd2", root, release)
    sandbox.run(*dpkg, "--remove", package)
    check_removed(root)


def test_the_command_from_a_git_url_through_pip(sandbox, deb, root, release):
    """Debian's packages stand in for those that pip would fetch."""
    venv = sandbox.folder()
    sandbox.run("python3", "-m", "venv", "--system-site-packages", venv)
    sandbox.run(venv / "bin/pip", "install", "--no-index", "--no-build-isolation", f"git+{sandbox.url}")
    sandbox.run("dpkg-deb", "--extract", deb, root)
    check_command(sandbox, venv / "bin/scd2", root, release)
