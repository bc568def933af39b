"""A run reads and writes its private rows without statements, whatever is done to their tables meanwhile."""
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from psycopg import errors

KEEP_UNDO = 3


@pytest.fixture(autouse=True)
def warm(db):
    db.execute("CREATE EXTENSION amcheck; CREATE TABLE s AS SELECT 1 AS id, 0 AS v")
    define(db)
    run(db, KEEP_UNDO + 2)


def define(db):
    db.execute("SELECT scd2.define('h', 's', 'id', keep_undo => %s)", [KEEP_UNDO])


def run(db, times=1):
    for _ in range(times):
        db.execute("UPDATE s SET v = v + 1")
        db.execute("CALL scd2.apply('h', batch => (random() * 1e15)::text)")


def assert_whole(db):
    """Every run is logged and indexed, and undo reaches as far as it should."""
    runs, = db.execute("SELECT v FROM s").fetchone()
    assert db.execute("SELECT count(*) FROM scd2.runs WHERE status = 'done'").fetchone() == (runs,)
    assert db.execute("SELECT count(DISTINCT run_id) FROM scd2.journal").fetchone() == (KEEP_UNDO,)
    db.execute("""SELECT bt_index_parent_check(c.oid, heapallindexed => true) FROM pg_class AS c JOIN pg_am AS a
                  ON a.oid = relam WHERE relnamespace = 'scd2'::regnamespace AND amname = 'btree'""")
    for batch, in db.execute("SELECT batch FROM scd2.runs").fetchall():
        db.execute("CALL scd2.apply('h', batch => %s)", [batch])
    assert db.execute("SELECT count(*) FROM scd2.runs WHERE status = 'skipped'").fetchone() == (runs,)
    for _ in range(KEEP_UNDO):
        db.execute("SELECT scd2.undo('h')")
    assert db.execute("SELECT v FROM h WHERE is_current").fetchall() == [(runs - KEEP_UNDO,)]
    with pytest.raises(errors.ObjectNotInPrerequisiteState, match="cannot undo"):
        db.execute("SELECT scd2.undo('h')")


def await_waiter(connection):
    deadline = time.monotonic() + 30
    while not connection.execute("SELECT FROM pg_locks WHERE NOT granted AND pid IN (SELECT pid FROM pg_stat_activity"
                                 " WHERE datname = current_database())").rowcount:
        assert time.monotonic() < deadline
        connection.execute("SELECT pg_sleep(0.01), pg_stat_clear_snapshot()")


@pytest.mark.parametrize("change", [
    "VACUUM FULL scd2.{}", "REINDEX TABLE scd2.{}", "REINDEX TABLE CONCURRENTLY scd2.{}",
    "CREATE INDEX CONCURRENTLY ON scd2.{} (target DESC)", "CREATE INDEX ON scd2.{} USING brin ((target::oid))",
    "ALTER TABLE scd2.{} ADD note text NOT NULL DEFAULT 'mine'", "ALTER TABLE scd2.{} ADD CHECK (target IS NOT NULL)"])
def test_runs_go_on_after_a_change_of_the_private_tables(db, other, change):
    for table in ["definition", "scope_state", "run_log", "journal", "rejected_row", "consumed_page"]:
        other.execute(change.format(table))
    run(db, KEEP_UNDO + 1)
    assert_whole(db)


def test_runs_go_on_while_the_private_indexes_are_rebuilt(db, other):
    def rebuild():
        for _ in range(5):
            other.execute("REINDEX SCHEMA CONCURRENTLY scd2")

    with ThreadPoolExecutor() as pool:
        rebuilding = pool.submit(rebuild)
        while not rebuilding.done():
            run(db)
        rebuilding.result()
    assert_whole(db)


def test_a_trigger_on_a_private_table_fires(db, other):
    other.execute("""CREATE TABLE seen (event text);
                     CREATE FUNCTION see() RETURNS trigger LANGUAGE plpgsql AS
                         $$BEGIN INSERT INTO public.seen VALUES (TG_OP || ' ' || TG_TABLE_NAME); RETURN NULL; END$$""")
    for table in ["definition", "run_log", "journal"]:
        other.execute(f"CREATE TRIGGER see AFTER INSERT OR UPDATE OR DELETE ON scd2.{table}"
                      " FOR EACH ROW EXECUTE FUNCTION see()")
    run(db)
    assert db.execute("SELECT DISTINCT event FROM seen ORDER BY 1").fetchall() == [
        ("DELETE journal",), ("INSERT journal",), ("INSERT run_log",), ("UPDATE definition",)]
    assert_whole(db)


@pytest.mark.parametrize("write", ["UPDATE scd2.definition SET sound = true", "UPDATE scd2.journal SET step = step"])
def test_a_run_waits_for_another_writer_of_its_rows(db, other, write):
    with ThreadPoolExecutor() as pool:
        with other.transaction():
            other.execute(write)
            running = pool.submit(run, db)
            await_waiter(other)
        running.result()
    assert_whole(db)


@pytest.mark.parametrize("lock", ["SELECT FROM scd2.definition FOR UPDATE", "SELECT FROM scd2.journal FOR UPDATE"])
def test_runs_go_on_after_an_error_in_the_middle_of_a_write(db, other, lock):
    db.execute("SET lock_timeout = '50ms'")
    with other.transaction():
        other.execute(lock)
        with pytest.raises(errors.LockNotAvailable), db.transaction():
            run(db)
    db.execute("RESET lock_timeout")
    run(db)
    assert_whole(db)


def test_runs_go_on_in_a_new_installation(db, other):
    other.execute("DROP EXTENSION scd2; CREATE EXTENSION scd2; DROP TABLE h; UPDATE s SET v = 0")
    define(db)
    run(db, KEEP_UNDO + 2)
    assert_whole(db)


def test_a_lost_index_is_named_as_the_fault(db, other):
    other.execute("DROP INDEX scd2.run_log_target_as_of_idx")
    with pytest.raises(errors.ObjectNotInPrerequisiteState, match="scd2.run_log has been altered"), db.transaction():
        run(db)
    other.execute("CREATE INDEX ON scd2.run_log (target, as_of)")
    run(db)
    assert_whole(db)
