"""Workers hash any parallel-safe source, and the history is that of a run without them."""
import random

import psycopg
import pytest

IN_PLAN, IN_PLACE = "scd2 hashed the source in a parallel plan", "scd2 launched"
PARALLEL = """SET min_parallel_table_scan_size = 0; SET parallel_setup_cost = 0;
              SET max_parallel_workers_per_gather = 2; SET client_min_messages = debug1"""
TIMED = "changed_at => 'at', on_missing => 'close', on_late => 'splice'"

# The source, its options, the arguments of its runs, and who hashes it.
SOURCES = {
    "view": ("filtered", "", "", IN_PLACE),
    "cast": ("SELECT id::bigint, v::text, upper(t) AS t FROM s WHERE id % 7 > 0", "", "", IN_PLACE),
    "whole row and constant": ("SELECT id, s::text AS r, 'x' AS x, tableoid > 0 AS y FROM s", "", "", IN_PLACE),
    "few rows expected": ("SELECT id, v, 'x' AS x FROM s WHERE id * 0 = 0", "", "", IN_PLACE),
    "volatile": ("SELECT id, v FROM s WHERE clock_timestamp() IS NOT NULL", "", "", IN_PLAN),
    "subquery": ("SELECT id, v FROM s WHERE v < (SELECT count(*) FROM lines)", "", "", None),
    "join that drops rows": ("SELECT s.id, v, t FROM s JOIN kept USING (id)", "", "", IN_PLAN),
    "union": ("SELECT id, v FROM s WHERE id < 200 UNION ALL SELECT id, -v FROM s WHERE id >= 200", "", "", IN_PLAN),
    "text staging": ("lines", "", "", IN_PLACE),
    "a selection of text": ("SELECT * FROM lines WHERE t <> 'b'", "", "", IN_PLACE),
    "text in a rare spelling": ("SELECT id, v || 'e0' AS v, t FROM lines", "", "", IN_PLAN),
    "deletes and skips": ("s", "on_missing => 'close', deleted_when => 'v = 0', skip_when => 'v = 1'", "", IN_PLAN),
    "scope argument": ("SELECT id, v FROM s", "scope_by => 'region'", ", scope => '{\"region\": \"x\"}'", IN_PLAN),
    "scopes in a table": ("s", "scope_by => 't'", "", IN_PLACE),
    "scopes in a query": ("SELECT t, id, v FROM s", "scope_by => 't'", "", IN_PLACE),
    "scopes in a join": ("SELECT t, id, v FROM s JOIN kept USING (id)", "scope_by => 't'", "", IN_PLAN),
    "times in a table": ("s", TIMED, "", IN_PLACE),
    "times in a query": ("SELECT id, v, at FROM s", TIMED, "", IN_PLACE),
    "times in a join": ("SELECT id, v, at FROM s JOIN kept USING (id)", TIMED, "", IN_PLAN),
    "limit": ("SELECT id, v FROM s ORDER BY id, v LIMIT 300", "", "", None),
}


def stage(db, rows):
    db.execute("TRUNCATE s, lines")
    with db.cursor().copy("COPY s FROM STDIN") as copy:
        for row in rows:
            copy.write_row(row)
    db.execute("INSERT INTO lines SELECT id, v, t FROM s; ANALYZE s, lines")


@pytest.fixture
def messages(db):
    db.execute("""CREATE TABLE s (id integer, v integer, t text, at date);
                  CREATE TABLE lines (id text, v text, t text);
                  CREATE TABLE kept AS SELECT id FROM generate_series(1, 500) AS id;
                  CREATE VIEW filtered AS SELECT id, v::numeric, t FROM s WHERE v IS DISTINCT FROM 2""")
    found = []
    db.add_notice_handler(lambda notice: found.append(notice.message_primary))
    db.execute(PARALLEL)
    return found


def define(db, source, options):
    for target in ("serial", "parallel"):
        if "lines" in source.split():
            db.execute(f"CREATE TABLE {target} (id integer, v numeric, t text, valid_from date, valid_to date,"
                       " is_current boolean, row_hash bytea)")
        db.execute(f"SELECT scd2.define('{target}', source => $${source}$$, key => 'id' {options and ', ' + options})")


def load(db, target, day, arguments=""):
    db.execute(f"SET max_parallel_workers_per_gather = {2 if target == 'parallel' else 0}")
    # OFFSET and ORDER BY leave the table's rows to one process.
    serial = "SELECT * FROM s ORDER BY id OFFSET 0"
    stored = db.execute("SELECT source FROM scd2.tables WHERE target = %s::regclass", [target]).fetchone()[0]
    source = f", $${serial}$$" if target == "serial" and stored == "public.s" else ""
    try:
        db.execute(f"CALL scd2.apply('{target}'{source}, as_of => '2024-02-{day + 1:02}'{arguments})")
    except psycopg.Error as error:
        return error.sqlstate, error.diag.message_detail
    counts = db.execute("SELECT source_rows, inserted, versioned, closed, unchanged, skipped FROM scd2.runs"
                        " ORDER BY run_id DESC LIMIT 1").fetchone()
    return counts, db.execute(f"SELECT to_jsonb(h) - 'version_id' FROM {target} AS h ORDER BY 1").fetchall()


@pytest.mark.parametrize("name", SOURCES)
def test_the_history_is_the_same(db, messages, name):
    source, options, arguments, path = SOURCES[name]
    define(db, source, options)
    chance = random.Random(name)
    rows = {key: (key, key % 9, "abc"[key % 3], "2024-01-01") for key in range(1, 501)}
    for day in range(6):
        for key in chance.sample(range(1, 521), 30):
            rows[key] = (key, chance.choice([*range(9), None]), "abc"[key % 3], f"2024-02-{day + 1:02}")
        for key in chance.sample(sorted(rows), 10):
            del rows[key]
        db.execute("DELETE FROM kept WHERE id %% 50 = %s", [day])
        # On some days keys come twice: the same row, or with times an older one that differs.
        twins = [(key, v if "changed_at" not in options else -1, t, at if "changed_at" not in options else "2023-12-01")
                 for key, v, t, at in chance.sample(sorted(rows.values(), key=str), 5 * (day % 2))]
        # On one day a whole scope is absent.
        stage(db, [row for row in [*rows.values(), *twins] if day != 4 or row[2] != "c"])
        expected = load(db, "serial", day, arguments)
        messages.clear()
        assert isinstance(expected[0], tuple), expected
        assert load(db, "parallel", day, arguments) == expected
        taken = [way for way in (IN_PLAN, IN_PLACE) if any(message.startswith(way) for message in messages)]
        assert day == 0 or taken == [path] * bool(path)


@pytest.mark.parametrize("name, fault", [
    ("text staging", "UPDATE lines SET v = 'n/a' WHERE id = '7'"),
    ("view", "INSERT INTO s VALUES (7, 8, 'other')"),
    ("view", "UPDATE s SET id = NULL WHERE id = 7"),
    ("times in a table", "UPDATE s SET at = NULL WHERE id = 7"),
    ("times in a query", "UPDATE s SET at = NULL WHERE id = 7"),
    ("times in a join", "UPDATE s SET at = NULL WHERE id = 7"),
    ("join that drops rows", "INSERT INTO s VALUES (7, 8, 'other')"),
    ("times in a table", "UPDATE s SET at = 'infinity' WHERE id = 7"),
    ("times in a query", "UPDATE s SET at = '-infinity' WHERE id = 7"),
    ("times in a join", "UPDATE s SET at = '-infinity' WHERE id = 7"),
])
def test_a_bad_row_gets_the_same_error(db, messages, name, fault):
    source, options, _, _ = SOURCES[name]
    define(db, source, options)
    stage(db, [(key, 5, "a", "2024-01-01") for key in range(1, 501)])
    assert load(db, "parallel", 0) == load(db, "serial", 0)
    db.execute(fault)
    state, detail = load(db, "serial", 1)
    assert isinstance(state, str)
    assert load(db, "parallel", 1)[0] == state
    if name == "text staging":
        assert load(db, "parallel", 1)[1] == detail


@pytest.mark.parametrize("source", ["s", "SELECT id, v FROM s", "SELECT id, v FROM s LEFT JOIN kept USING (id)"])
def test_more_versions_than_the_planner_expects(db, messages, source):
    db.execute(f"""INSERT INTO s SELECT id, 0 FROM generate_series(1, 40000) AS id; SET work_mem = '64MB';
                   CALL scd2.apply('h', '{source}', 'id'); ALTER TABLE h SET (autovacuum_enabled = false); ANALYZE h;
                   UPDATE pg_class SET reltuples = reltuples / 3 WHERE oid = 'h'::regclass;
                   UPDATE s SET v = 1 WHERE id % 4 = 0; DELETE FROM s WHERE id % 4 = 1; ANALYZE s""")
    db.execute("CALL scd2.apply('h')")
    assert '"h": 0 inserted, 10000 versioned, 0 updated, 10000 closed, 20000 unchanged' in messages


def test_bad_rows_are_set_aside(db, messages):
    define(db, "lines", "max_rejected => 5")
    stage(db, [(key, 5, "a", None) for key in range(1, 501)])
    assert load(db, "parallel", 0) == load(db, "serial", 0)
    db.execute("UPDATE lines SET v = CASE WHEN id = '7' THEN 'n/a' ELSE '6' END WHERE id IN ('7', '8')")
    assert load(db, "parallel", 1) == load(db, "serial", 1)
    assert db.execute("SELECT target::text, key FROM scd2.rejects ORDER BY 1").fetchall() == [
        ("parallel", {"id": 7}), ("serial", {"id": 7})]


@pytest.mark.parametrize("tables, way", [("s", IN_PLACE), ("s JOIN kept USING (id)", IN_PLAN)])
def test_literals_mean_what_they_did_for_the_caller(db, messages, tables, way):
    stage(db, [(key, 5, "a", "2024-01-01") for key in range(1, 501)])
    db.execute("SELECT scd2.define('h', source => 'SELECT id, at FROM s', key => 'id'); CALL scd2.apply('h')")
    db.execute("SET DateStyle = 'ISO, DMY'")
    messages.clear()
    db.execute(f"CALL scd2.apply('h', $$SELECT id, at FROM {tables} WHERE at + 1 = date '02/01/2024'$$)")
    assert any(message.startswith(way) for message in messages)
    assert db.execute("SELECT count(*) FROM h WHERE is_current").fetchone() == (500,)


@pytest.fixture
def loader(db, database, messages):
    """A role that has loaded h from the view `shown`, and whose next run would be hashed in place."""
    role = f"{database}_loader"
    stage(db, [(key, 5, "a", None) for key in range(1, 501)])
    db.execute(f"""CREATE ROLE {role}; GRANT CREATE ON SCHEMA public TO {role};
                   CREATE FUNCTION share(v int) RETURNS int STABLE PARALLEL SAFE LANGUAGE plpgsql
                       AS 'BEGIN RETURN 100 / v; END';
                   CREATE VIEW shown WITH (security_invoker) AS SELECT id, share(v) FROM s;
                   GRANT SELECT ON shown, s TO {role};
                   SET ROLE {role}; CALL scd2.apply('h', 'shown', 'id'); RESET ROLE""")
    yield role
    db.execute(f"RESET ROLE; DROP OWNED BY {role} CASCADE; DROP ROLE {role}")


@pytest.mark.parametrize("change, error", [
    ("REVOKE SELECT ON shown FROM {}", psycopg.errors.InsufficientPrivilege),
    ("REVOKE SELECT ON s FROM {0}; GRANT SELECT (id) ON s TO {0}", psycopg.errors.InsufficientPrivilege),
    ("REVOKE EXECUTE ON FUNCTION share FROM PUBLIC", psycopg.errors.InsufficientPrivilege),
    ("UPDATE s SET v = 0 WHERE id = 400", psycopg.errors.DivisionByZero),
])
def test_a_view_that_is_hashed_in_place_fails_as_its_select_does(db, loader, change, error):
    db.execute(f"{change.format(loader)}; SET ROLE {loader}")
    for statement in ["TABLE shown", "CALL scd2.apply('h')"]:
        with pytest.raises(error):
            db.execute(statement)


def test_row_security_hides_rows_before_the_view_computes_with_them(db, messages, loader):
    db.execute(f"""UPDATE s SET v = 0 WHERE id <= 10; UPDATE s SET v = 4 WHERE id > 497;
                   ALTER TABLE s ENABLE ROW LEVEL SECURITY;
                   CREATE POLICY p ON s USING (v > 0 AND current_user = '{loader}');
                   SET ROLE {loader}""")
    messages.clear()
    db.execute("CALL scd2.apply('h')")
    assert any(message.startswith(IN_PLACE) for message in messages)
    assert '"h": 0 inserted, 3 versioned, 0 updated, 10 closed, 487 unchanged' in messages


def test_the_one_partition_that_a_query_reads_is_hashed_by_its_own_columns(db, messages):
    db.execute("""CREATE TABLE p (id int, v int, part int) PARTITION BY LIST (part);
                  CREATE TABLE p0 PARTITION OF p FOR VALUES IN (0);
                  CREATE TABLE p1 (part int, gone int, v int, id int); ALTER TABLE p1 DROP gone;
                  ALTER TABLE p ATTACH PARTITION p1 FOR VALUES IN (1);
                  INSERT INTO p SELECT id, -id, id % 2 FROM generate_series(1, 1000) AS id; ANALYZE p;
                  CALL scd2.apply('h', 'SELECT id, v FROM p WHERE part = 1', 'id');
                  UPDATE p SET v = 0 WHERE id <= 10""")
    messages.clear()
    db.execute("CALL scd2.apply('h')")
    assert any(message.startswith(IN_PLACE) for message in messages)
    assert '"h": 0 inserted, 5 versioned, 0 updated, 0 closed, 495 unchanged' in messages
    assert db.execute("SELECT id, v FROM h WHERE is_current EXCEPT SELECT id, v FROM p").fetchall() == []
