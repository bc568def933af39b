"""What a backend keeps of a target between runs is never stale.

Each test warms a connection, changes something, and runs again. `db` makes the runs. `changer` makes the change, and is
the same connection or another. The history h of the source s starts with keys 1 and 2, both 'A' from January 1.
"""
import os
from contextlib import contextmanager
from datetime import date

import pytest
from psycopg import errors

# The server plans a prepared statement five times before it keeps a plan.
WARM_RUNS = 7
UNTOUCHED = [(1, "A", 1, None), (2, "A", 1, None)]
VERSIONED = [(1, "A", 1, 20), (1, "B", 20, None), (2, "A", 1, None)]
OVERWRITTEN = [(1, "B", 1, None), (2, "A", 1, None)]


@pytest.fixture(params=["from this session", "from another session"])
def changer(request, db):
    return db if request.param == "from this session" else request.getfixturevalue("other")


@pytest.fixture(params=["close", "keep"])
def define(request, db):
    """Creates s, with any further columns, and defines h. Complete and partial sources are read in different ways."""
    def create(columns="", source="s", then=None, **options):
        db.execute(f"CREATE TABLE s (id int PRIMARY KEY, v text{columns and ', ' + columns})")
        db.execute("INSERT INTO s VALUES (1, 'A'), (2, 'A')")
        if then:
            db.execute(then)
        options = {"source": source, "key": "id", "on_missing": request.param, **options}
        db.execute(f"SELECT scd2.define('h', {', '.join(f'{name} => %({name})s' for name in options)})", options)
    return create


@pytest.fixture
def loader(db):
    """A role that owns nothing, and may use every table that is created in the schema public."""
    name = f"scd2_loader_{os.getpid()}"
    db.execute(f"CREATE ROLE {name}; ALTER DEFAULT PRIVILEGES IN SCHEMA public GRANT ALL ON TABLES TO {name}")
    yield name
    db.execute(f"RESET ROLE; DROP OWNED BY {name} CASCADE; DROP ROLE {name}")


@contextmanager
def acting_as(db, role):
    db.execute(f"SET ROLE {role}")
    try:
        yield
    finally:
        db.execute("RESET ROLE")


def rows(db, query):
    return db.execute(query).fetchall()


def run(db, day=20, target="h", source=None):
    db.execute("CALL scd2.apply(%s, %s, as_of => %s)", [target, source, date(2024, 1, day)])


def dry_run(db, day=20, target="h", source=None):
    return db.execute("SELECT action, (key->>'id')::int FROM scd2.merge(%s, %s, as_of => %s, dry_run => true)"
                      " ORDER BY 2", [target, source, date(2024, 1, day)]).fetchall()


def problems(db, target="h"):
    """A partial source leaves the keys of warm() current, and their hashes go stale when the columns change."""
    return rows(db, f"SELECT problem, key FROM scd2.verify('{target}')"
                    " WHERE problem <> 'stale hash' OR (key->>'id')::int < 100")


def warm(db, source=None):
    """Loads h, and then inserts, changes and drops keys from 100 up, which the assertions leave out."""
    run(db, 1, source=source)
    for step in range(WARM_RUNS):
        db.execute(f"DELETE FROM s WHERE id = {98 + step}; UPDATE s SET v = 'W' WHERE id = {99 + step};"
                   f"INSERT INTO s VALUES ({100 + step}, 'A')")
        assert ("insert", 100 + step) in dry_run(db, 2 + step, source=source)
        run(db, 2 + step, source=source)
        assert problems(db) == []
    db.execute("DELETE FROM s WHERE id >= 100")
    # The second writes nothing, so nothing that it does can empty the cache.
    for day in 10, 11:
        run(db, day, source=source)


def edit(db, value="B"):
    db.execute("UPDATE s SET v = %s WHERE id = 1", [value])


def versions(db, column="v", table="h"):
    """(id, value, first day, day of the end) for each version."""
    return rows(db, f"SELECT id, {column}, extract(day FROM valid_from)::int, extract(day FROM valid_to)::int"
                    f" FROM {table} WHERE id < 100 ORDER BY id, valid_from")


def after_a_run(db, column="v", target="h"):
    run(db, target=target)
    assert problems(db, target) == []
    return versions(db, column, target)


def function(name, result, body):
    """The planner inlines it, so a plan that is kept holds the body."""
    return f"CREATE OR REPLACE FUNCTION {name} RETURNS {result} LANGUAGE sql IMMUTABLE RETURN {body}"


# DDL on the target

@pytest.mark.parametrize("change, target, column", [
    ("ALTER TABLE h RENAME v TO w", "h", "w"),
    ("ALTER TABLE h ALTER v TYPE varchar(9)", "h", "v"),
    ("ALTER TABLE h ALTER id TYPE bigint", "h", "v"),
    ("ALTER TABLE h ALTER valid_from TYPE date, ALTER valid_to TYPE date", "h", "v"),
    ("ALTER TABLE h RENAME TO g", "g", "v"),
    ("CREATE SCHEMA moved; ALTER TABLE h SET SCHEMA moved", "moved.h", "v"),
    ("VACUUM FULL h", "h", "v"),
    ("SELECT scd2.disable('h'); ALTER TABLE h RENAME is_current TO live; SELECT scd2.enable('h')", "h", "v"),
])
def test_runs_go_on_after_ddl_on_the_target(db, changer, define, change, target, column):
    define()
    warm(db)
    changer.execute(change)
    edit(db)
    assert dry_run(db, target=target) == [("version", 1)]
    assert after_a_run(db, column, target) == VERSIONED


def test_runs_go_on_without_the_indexes(db, changer, define):
    define()
    warm(db)
    changer.execute("ALTER TABLE h DROP CONSTRAINT h_pkey")
    ((current_rows,),) = rows(db, "SELECT indexrelid::regclass FROM pg_index"
                                  " WHERE indrelid = 'h'::regclass AND indpred IS NOT NULL")
    changer.execute(f"DROP INDEX {current_rows}")
    edit(db)
    run(db)
    assert versions(db) == VERSIONED
    assert problems(db) == [("missing index", None)] * 2


def test_runs_go_on_without_the_hash_column(db, changer, define):
    define()
    warm(db)
    changer.execute("SELECT scd2.disable('h'); ALTER TABLE h DROP row_hash; SELECT scd2.enable('h')")
    edit(db)
    run(db)
    assert versions(db) == VERSIONED


def test_a_new_column_of_the_target_gets_its_default(db, changer, define):
    define()
    warm(db)
    changer.execute("ALTER TABLE h ADD own text DEFAULT 'A'; ALTER TABLE h ALTER own SET DEFAULT 'B'")
    edit(db)
    assert after_a_run(db, "own") == VERSIONED


def test_a_dropped_column_of_the_target_is_added_again(db, changer, define):
    define("x int DEFAULT 7")
    warm(db)
    changer.execute("ALTER TABLE h DROP x")
    assert after_a_run(db, "x") == [(1, 7, 1, None), (2, 7, 1, None)]


def test_values_must_fit_a_narrowed_column_of_the_target(db, changer, define):
    define()
    warm(db)
    changer.execute("ALTER TABLE h ALTER v TYPE varchar(1)")
    edit(db, "too long")
    with pytest.raises(errors.StringDataRightTruncation):
        run(db)


@pytest.mark.parametrize("change, old_rows", [
    ("DROP TABLE h", None),
    ("ALTER TABLE h RENAME TO old", "old"),
    ("CREATE SCHEMA moved; ALTER TABLE h SET SCHEMA moved", "moved.h"),
])
def test_another_table_can_take_the_name_of_the_target(db, changer, define, change, old_rows):
    define()
    warm(db)
    changer.execute(f"{change}; SELECT scd2.define('h', 's', layout => 'sqlmesh')")
    edit(db)
    assert after_a_run(db) == [(1, "B", 20, None), (2, "A", 20, None)]
    if old_rows:
        assert versions(db, table=old_rows) == UNTOUCHED


def test_a_dropped_target_is_gone(db, changer, define):
    define()
    warm(db)
    changer.execute("DROP TABLE h")
    with pytest.raises(errors.UndefinedTable):
        run(db)


def test_a_truncated_target_is_loaded_anew(db, changer, define):
    define()
    warm(db)
    changer.execute("TRUNCATE h")
    assert after_a_run(db) == [(1, "A", 20, None), (2, "A", 20, None)]


@pytest.mark.parametrize("change", [
    """CREATE FUNCTION note() RETURNS trigger LANGUAGE plpgsql AS
       'BEGIN INSERT INTO public.seen VALUES (NEW.v); RETURN NULL; END';
       CREATE TRIGGER note AFTER INSERT OR UPDATE ON h FOR EACH ROW EXECUTE FUNCTION note()""",
    """CREATE RULE inserted AS ON INSERT TO h DO ALSO INSERT INTO seen VALUES (NEW.v);
       CREATE RULE updated AS ON UPDATE TO h DO ALSO INSERT INTO seen VALUES (OLD.v)""",
], ids=["trigger", "rule"])
def test_a_new_trigger_or_rule_sees_the_writes(db, changer, define, change):
    define(then="CREATE TABLE seen (v text)")
    warm(db)
    changer.execute(change)
    edit(db)
    assert after_a_run(db) == VERSIONED
    assert rows(db, "TABLE seen ORDER BY 1") == [("A",), ("B",)]


@pytest.mark.parametrize("change, error", [
    ("ALTER TABLE h ADD CHECK (v <> 'B')", errors.CheckViolation),
    ("CREATE UNIQUE INDEX ON h (id) WHERE id < 100", errors.UniqueViolation),
    ("CREATE TABLE known (v text PRIMARY KEY); INSERT INTO known VALUES ('A'), ('W');"
     "ALTER TABLE h ADD FOREIGN KEY (v) REFERENCES known", errors.ForeignKeyViolation),
    ("CREATE FUNCTION swallow() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RETURN NULL; END';"
     "CREATE TRIGGER swallow BEFORE INSERT ON h FOR EACH ROW EXECUTE FUNCTION swallow()",
     errors.TriggeredDataChangeViolation),
    ("CREATE RULE swallow AS ON UPDATE TO h DO INSTEAD NOTHING", errors.TriggeredDataChangeViolation),
], ids=["check", "unique index", "foreign key", "trigger", "rule"])
def test_a_new_obstacle_on_the_target_stops_the_run(db, changer, define, change, error):
    define()
    warm(db)
    changer.execute(change)
    edit(db)
    with pytest.raises(error):
        run(db)
    assert versions(db) == UNTOUCHED


def test_a_partition_attached_to_the_target_is_read_and_written(db, changer, define):
    define(then="""
        CREATE TABLE h (id int NOT NULL, v text, valid_from date NOT NULL, valid_to date) PARTITION BY RANGE (id);
        CREATE TABLE low PARTITION OF h FOR VALUES FROM (1) TO (3);
        CREATE TABLE high PARTITION OF h FOR VALUES FROM (100) TO (200);
        CREATE TABLE middle (valid_to date, valid_from date NOT NULL, v text, id int NOT NULL);
        INSERT INTO middle VALUES (NULL, '2024-01-01', 'A', 3)""")
    warm(db)
    changer.execute("ALTER TABLE h ATTACH PARTITION middle FOR VALUES FROM (3) TO (100)")
    db.execute("INSERT INTO s VALUES (3, 'B')")
    assert after_a_run(db) == [*UNTOUCHED, (3, "A", 1, 20), (3, "B", 20, None)]


def test_a_renamed_main_table_is_still_kept(db, changer, define):
    define(main="latest")
    warm(db)
    changer.execute("ALTER TABLE latest RENAME TO newest")
    edit(db)
    assert after_a_run(db) == VERSIONED
    assert rows(db, "SELECT id, v FROM newest WHERE id < 100 ORDER BY 1") == [(1, "B"), (2, "A")]


# DDL on the source

def test_a_new_column_of_the_source_is_added(db, changer, define):
    define()
    warm(db)
    changer.execute("ALTER TABLE s ADD x int DEFAULT 7")
    assert after_a_run(db, "x") == [(1, 7, 1, None), (2, 7, 1, None)]


def test_a_wider_column_of_the_source_widens_the_target(db, changer, define):
    define("x int DEFAULT 7")
    warm(db)
    changer.execute("ALTER TABLE s ALTER x TYPE bigint; UPDATE s SET x = 2 ^ 40 WHERE id = 1")
    assert after_a_run(db, "x") == [(1, 7, 1, 20), (1, 2**40, 20, None), (2, 7, 1, None)]


@pytest.mark.parametrize("change, error", [
    ("ALTER TABLE s DROP v", errors.UndefinedColumn),
    ("ALTER TABLE s RENAME v TO w", errors.UndefinedColumn),
    ("ALTER TABLE s RENAME TO t", errors.UndefinedTable),
    ("CREATE SCHEMA moved; ALTER TABLE s SET SCHEMA moved", errors.UndefinedTable),
    ("DROP TABLE s", errors.UndefinedTable),
    ("ALTER TABLE s DROP CONSTRAINT s_pkey; INSERT INTO s VALUES (1, 'B')", errors.CardinalityViolation),
    ("ALTER TABLE s DROP CONSTRAINT s_pkey; ALTER TABLE s ALTER id DROP NOT NULL; INSERT INTO s VALUES (NULL, 'B')",
     errors.NotNullViolation),
])
def test_a_source_that_no_longer_serves_stops_the_run(db, changer, define, change, error):
    define()
    warm(db)
    changer.execute(change)
    for call in dry_run, run:
        with pytest.raises(error):
            call(db)


@pytest.mark.parametrize("change", [
    "DROP TABLE s; CREATE TABLE s (v text, id int); INSERT INTO s VALUES ('B', 1), ('A', 2)",
    "ALTER TABLE s RENAME TO old; CREATE TABLE s (LIKE old); INSERT INTO s VALUES (1, 'B'), (2, 'A')",
    "DROP TABLE s; CREATE VIEW s (id, v) AS VALUES (1, 'B'), (2, 'A')",
    "ALTER TABLE s DROP v, ADD v text DEFAULT 'A'; UPDATE s SET v = 'B' WHERE id = 1",
    "ALTER TABLE s ALTER id TYPE text, ALTER v TYPE name; UPDATE s SET v = 'B' WHERE id = '1'",
    "TRUNCATE s; INSERT INTO s VALUES (1, 'B'), (2, 'A')",
    "DELETE FROM s WHERE id = 1; CREATE TABLE child () INHERITS (s); INSERT INTO child VALUES (1, 'B')",
], ids=["created again", "swapped", "now a view", "column moved", "other types", "truncated", "inherited"])
def test_the_source_is_read_as_it_is_now(db, changer, define, change):
    define()
    warm(db)
    changer.execute(change)
    assert dry_run(db) == [("version", 1)]
    assert after_a_run(db) == VERSIONED


def test_a_partition_attached_to_the_source_is_read(db, changer, define):
    define(source="parent", then="CREATE TABLE parent (LIKE s) PARTITION BY LIST (id);"
                                 "ALTER TABLE parent ATTACH PARTITION s DEFAULT")
    warm(db)
    changer.execute("CREATE TABLE third (LIKE s); INSERT INTO third VALUES (3, 'C');"
                    "ALTER TABLE parent ATTACH PARTITION third FOR VALUES IN (3)")
    assert after_a_run(db) == [*UNTOUCHED, (3, "C", 20, None)]


@pytest.mark.parametrize("source", ["seen", "SELECT * FROM seen"])
def test_a_replaced_view_is_read(db, changer, define, source):
    define(source=source, then="CREATE VIEW seen AS TABLE s")
    warm(db)
    changer.execute("CREATE OR REPLACE VIEW seen AS SELECT id, CASE id WHEN 1 THEN 'B' ELSE v END AS v FROM s")
    assert after_a_run(db) == VERSIONED


# Names

AHEAD = "CREATE TABLE ahead.s (LIKE public.s); INSERT INTO ahead.s VALUES (1, 'B'), (2, 'A')"


@pytest.mark.parametrize("source", ["s", "SELECT * FROM s"])
def test_a_given_source_follows_the_search_path(db, define, source):
    define(then=f"CREATE SCHEMA ahead; {AHEAD}")
    warm(db, source)
    db.execute("SET search_path = ahead, public")
    run(db, source=source)
    assert versions(db) == VERSIONED


@pytest.mark.parametrize("source", ["s", "SELECT * FROM s"])
def test_a_new_table_earlier_in_the_path_hides_a_given_source(db, changer, define, source):
    define(then="CREATE SCHEMA ahead")
    db.execute("SET search_path = ahead, public")
    warm(db, source)
    changer.execute(AHEAD)
    run(db, source=source)
    assert versions(db) == VERSIONED


def test_a_temporary_table_hides_a_given_source_but_not_the_stored_one(db, define):
    define()
    warm(db, "s")
    db.execute("CREATE TEMP TABLE s (id, v) AS VALUES (1, 'B'), (2, 'A')")
    assert dry_run(db) == []
    run(db, source="s")
    assert versions(db) == VERSIONED


def test_the_target_follows_the_search_path(db, define):
    define(then="CREATE SCHEMA ahead; SELECT scd2.define('ahead.h', 's')")
    warm(db)
    db.execute("SET search_path = ahead, public")
    edit(db)
    assert after_a_run(db) == [(1, "B", 20, None), (2, "A", 20, None)]
    assert versions(db, table="public.h") == UNTOUCHED


# The definition

@pytest.mark.parametrize("change, history", [
    ("SELECT scd2.define('h', overwrite => 'v')", OVERWRITTEN),
    ("SELECT scd2.define('h', fixed => 'v')", UNTOUCHED),
    ("SELECT scd2.define('h', ignore => 'v')", UNTOUCHED),
    ("SELECT scd2.define('h', source => $$SELECT id, 'A' AS v FROM s$$)", UNTOUCHED),
    ("SELECT scd2.define('h', deleted_when => $$v = 'B'$$, track => 'v')", [(1, "A", 1, 20), (2, "A", 1, None)]),
    ("SELECT scd2.define('h', changed_at => $$date '2024-01-15'$$)",
     [(1, "A", 1, 15), (1, "B", 15, None), (2, "A", 1, None)]),
    ("SELECT scd2.forget('h'); SELECT scd2.define('h', 's', overwrite => 'v', on_missing => 'keep')", OVERWRITTEN),
], ids=["overwrite", "fixed", "ignore", "source", "deleted_when", "changed_at", "forget and define"])
def test_a_changed_definition_applies_to_the_next_run(db, changer, define, change, history):
    define()
    warm(db)
    changer.execute(change)
    edit(db)
    run(db)
    assert versions(db) == history


@pytest.mark.parametrize("change, error", [
    ("SELECT scd2.define('h', max_changed => 0.01)", errors.DataException),
    ("SELECT scd2.disable('h')", errors.ObjectNotInPrerequisiteState),
    ("SELECT scd2.forget('h')", errors.InvalidParameterValue),
    ("DROP EXTENSION scd2; CREATE EXTENSION scd2", errors.InvalidParameterValue),
])
def test_a_changed_definition_stops_the_next_run(db, changer, define, change, error):
    define()
    warm(db)
    changer.execute(change)
    edit(db)
    with pytest.raises(error):
        run(db)


def test_a_later_run_makes_the_next_one_late_until_it_is_undone(db, changer, define):
    define()
    warm(db)
    edit(db, "C")
    run(changer, 25)
    edit(db)
    with pytest.raises(errors.ObjectNotInPrerequisiteState, match="is late"):
        run(db)
    changer.execute("SELECT scd2.undo('h')")
    assert after_a_run(db) == VERSIONED


def test_the_arguments_of_one_run_do_not_stay(db, define):
    define(on_missing="close")
    warm(db)
    db.execute("DELETE FROM s WHERE id = 2")
    db.execute("CALL scd2.apply('h', $$SELECT 1 AS id, 'A' AS v$$, as_of => '2024-01-15', on_missing => 'keep')")
    assert versions(db) == UNTOUCHED
    edit(db)
    assert after_a_run(db) == [*VERSIONED[:2], (2, "A", 1, 20)]


@pytest.mark.parametrize("begin, end", [
    ("BEGIN", "ROLLBACK"),
    ("BEGIN; SAVEPOINT before", "ROLLBACK TO before"),
], ids=["transaction", "savepoint"])
@pytest.mark.parametrize("change, action", [
    ("SELECT scd2.define('h', overwrite => 'v')", "update"),
    ("ALTER TABLE s ADD x int", "version"),
    ("DROP TABLE h; SELECT scd2.define('h', 'SELECT * FROM s WHERE id = 1', 'id', layout => 'dbt')", "insert"),
], ids=["define", "added column", "another table"])
def test_a_change_that_was_used_and_rolled_back_is_gone(db, changer, define, begin, end, change, action):
    define()
    warm(db)
    edit(db)
    changer.execute(f"{begin}; {change}")
    assert dry_run(changer) == [(action, 1)]
    run(changer)
    assert dry_run(changer, 21) == []
    changer.execute(end)
    assert dry_run(db) == [("version", 1)]
    assert after_a_run(db) == VERSIONED


def test_a_definition_applies_to_others_once_it_is_committed(db, other, define):
    define()
    warm(db)
    edit(db)
    with db.transaction():
        with other.transaction():
            other.execute("SELECT scd2.define('h', overwrite => 'v')")
            assert dry_run(db) == [("version", 1)]
        assert dry_run(db) == [("update", 1)]
        assert after_a_run(db) == OVERWRITTEN


@pytest.mark.parametrize("first", ["SELECT", "SELECT scd2.verify('h')"])
def test_a_repeatable_reader_sees_the_definition_of_its_snapshot_and_then_the_new_one(db, other, define, first):
    define()
    warm(db)
    edit(db)
    db.execute(f"BEGIN ISOLATION LEVEL REPEATABLE READ; {first}")
    other.execute("SELECT scd2.define('h', overwrite => 'v')")
    # A table's first lock makes the backend read its invalidations, while its snapshot stays old.
    db.execute("TABLE pg_am")
    assert dry_run(db) == [("version", 1)]
    db.execute("COMMIT")
    assert dry_run(db) == [("update", 1)]
    assert after_a_run(db) == OVERWRITTEN


def test_a_repeatable_writer_does_not_run_on_a_replaced_definition(db, other, define):
    define()
    warm(db)
    edit(db)
    db.execute("BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT")
    other.execute("SELECT scd2.define('h', overwrite => 'v')")
    with pytest.raises(errors.SerializationFailure, match='Another call on "h" committed'):
        run(db)
    db.execute("ROLLBACK")
    assert after_a_run(db) == OVERWRITTEN


# Types

def hashes_are_fresh(db):
    """Whether the stored hash of key 1 is the one that this connection works out."""
    return rows(db, "SELECT h.row_hash = scd2.row_hash(s) FROM s JOIN h USING (id) WHERE id = 1 AND is_current") == [
        (True,)]


@pytest.mark.parametrize("change, old", [
    ("ALTER TYPE mood ADD VALUE 'new' BEFORE 'calm'", "calm"),
    ("ALTER TYPE mood RENAME VALUE 'calm' TO 'still'; ALTER TYPE mood ADD VALUE 'new'", "still"),
    ("ALTER TYPE mood RENAME VALUE 'calm' TO 'still'; ALTER TYPE mood RENAME VALUE 'wild' TO 'new'", "still"),
    ("ALTER TYPE mood RENAME TO temper; ALTER TYPE temper ADD VALUE 'new'", "calm"),
], ids=["label added", "one renamed", "both renamed", "type renamed"])
def test_an_enum_has_its_present_labels(db, changer, define, other, change, old):
    db.execute("CREATE TYPE mood AS ENUM ('calm', 'wild')")
    define("x mood DEFAULT 'calm'", then="UPDATE s SET x = 'wild' WHERE id = 2")
    warm(db)
    changer.execute(change)
    db.execute("DELETE FROM s WHERE id = 2; UPDATE s SET x = 'new'")
    run(db)
    assert versions(db, "x::text")[:2] == [(1, old, 1, 20), (1, "new", 20, None)]
    assert hashes_are_fresh(other)


def test_a_new_attribute_of_a_composite_type_is_compared(db, changer, define, other):
    db.execute("CREATE TYPE pair AS (a int)")
    define("x pair", then="UPDATE s SET x = ROW(1)")
    warm(db)
    changer.execute("ALTER TYPE pair ADD ATTRIBUTE b int")
    db.execute("UPDATE s SET x.b = 2 WHERE id = 1")
    run(db)
    assert versions(db, "x::text") == [(1, "(1,)", 1, 20), (1, "(1,2)", 20, None), (2, "(1,)", 1, None)]
    assert hashes_are_fresh(other)


def test_a_new_constraint_of_a_domain_is_checked(db, changer, define):
    define(then="CREATE DOMAIN code AS text; CREATE TABLE h (id int, v code, valid_from date, valid_to date)")
    warm(db)
    changer.execute("ALTER DOMAIN code ADD CONSTRAINT no_b CHECK (VALUE <> 'B')")
    edit(db)
    for call in dry_run, run:
        with pytest.raises(errors.CheckViolation):
            call(db)
    changer.execute("ALTER DOMAIN code DROP CONSTRAINT no_b")
    assert after_a_run(db) == VERSIONED


# Functions

def test_changed_at_calls_the_replaced_function(db, changer, define):
    db.execute(function("day_of(v text)", "date", "CASE v WHEN 'A' THEN date '2024-01-01' ELSE date '2024-01-02' END"))
    define(changed_at="day_of(v)", track="v")
    warm(db)
    changer.execute(function("day_of(v text)", "date", "date '2024-01-15'"))
    edit(db)
    assert after_a_run(db) == [(1, "A", 1, 15), (1, "B", 15, None), (2, "A", 1, None)]


@pytest.mark.parametrize("first", ["", "DROP FUNCTION gone;", "ALTER FUNCTION gone RENAME TO went;"])
def test_deleted_when_calls_the_replaced_function(db, changer, define, first):
    db.execute(function("gone(v text)", "boolean", "v = 'never'"))
    define(deleted_when="gone(v)", track="v")
    warm(db)
    changer.execute(first + function("gone(v text)", "boolean", "v = 'B'"))
    edit(db)
    assert after_a_run(db) == [(1, "A", 1, 20), (2, "A", 1, None)]


def test_a_default_calls_the_replaced_function(db, changer, define):
    define()
    db.execute(function("stamp()", "text", "'A'") + "; ALTER TABLE h ADD own text DEFAULT stamp()")
    warm(db)
    changer.execute(function("stamp()", "text", "'B'"))
    edit(db, "C")
    assert after_a_run(db, "own") == VERSIONED


def test_a_source_query_calls_the_replaced_function(db, changer, define):
    db.execute(function("cleaned(id int, v text)", "text", "v"))
    define(source="SELECT id, cleaned(id, v) AS v FROM s")
    warm(db)
    changer.execute(function("cleaned(id int, v text)", "text", "CASE id WHEN 1 THEN 'B' ELSE v END"))
    assert after_a_run(db) == VERSIONED


def test_a_policy_calls_the_replaced_function(db, changer, loader, define):
    db.execute(function("visible(id int)", "boolean", "true"))
    define(then="ALTER TABLE s ENABLE ROW LEVEL SECURITY; CREATE POLICY some_rows ON s USING (visible(id))")
    with acting_as(db, loader):
        warm(db)
    changer.execute(function("visible(id int)", "boolean", "id <> 3"))
    db.execute("INSERT INTO s VALUES (3, 'C')")
    edit(db)
    with acting_as(db, loader):
        assert after_a_run(db) == VERSIONED


# Rights

def change_as_superuser(changer, statements):
    """The changer keeps the role that it had."""
    with changer.transaction():
        changer.execute(f"SET LOCAL ROLE NONE; {statements}")


@pytest.mark.parametrize("table", ["h", "s"])
def test_another_role_does_not_get_the_rights_of_the_last_run(db, loader, define, table):
    define()
    db.execute(f"REVOKE ALL ON {table} FROM {loader}")
    warm(db)
    edit(db)
    with acting_as(db, loader):
        for call in dry_run, run:
            with pytest.raises(errors.InsufficientPrivilege):
                call(db)
    assert after_a_run(db) == VERSIONED


def test_each_role_reads_the_source_under_its_own_policies(db, loader, define):
    define(then="ALTER TABLE s ENABLE ROW LEVEL SECURITY; CREATE POLICY some_rows ON s USING (id <> 3)")
    warm(db)
    db.execute("INSERT INTO s VALUES (3, 'C')")
    with acting_as(db, loader):
        assert after_a_run(db) == UNTOUCHED
    run(db, 21)
    assert versions(db) == [*UNTOUCHED, (3, "C", 21, None)]
    assert rows(db, "SELECT run_by FROM scd2.runs ORDER BY run_id DESC LIMIT 2") == [(db.info.user,), (loader,)]


@pytest.mark.parametrize("right", ["SELECT ON h", "INSERT ON h", "UPDATE ON h", "SELECT ON s",
                                   "USAGE ON SCHEMA public"])
def test_a_revoked_right_stops_the_next_run(db, changer, loader, define, right):
    define()
    db.execute(f"SET ROLE {loader}")
    warm(db)
    edit(db)
    change_as_superuser(changer, f"REVOKE {right} FROM {loader}, PUBLIC")
    with pytest.raises(errors.InsufficientPrivilege):
        run(db, target="public.h")
    change_as_superuser(changer, f"GRANT {right} TO {loader}")
    assert after_a_run(db) == VERSIONED


def test_a_revoked_membership_stops_the_next_run(db, changer, loader, define):
    define()
    db.execute(f"REVOKE SELECT ON h FROM {loader}; GRANT pg_read_all_data TO {loader}; SET ROLE {loader}")
    warm(db)
    change_as_superuser(changer, f"REVOKE pg_read_all_data FROM {loader}")
    for call in problems, dry_run, run:
        with pytest.raises(errors.InsufficientPrivilege):
            call(db)


def test_a_revoked_function_stops_the_next_run(db, changer, loader, define):
    db.execute("CREATE FUNCTION gone(v text) RETURNS boolean LANGUAGE plpgsql AS 'BEGIN RETURN false; END'")
    define(deleted_when="gone(v)", track="v")
    db.execute(f"SET ROLE {loader}")
    warm(db)
    change_as_superuser(changer, "REVOKE EXECUTE ON FUNCTION gone FROM PUBLIC")
    with pytest.raises(errors.InsufficientPrivilege):
        run(db)


def row_security(table, condition, loader):
    """Ways to bring a condition into force, as (what stands before, the change)."""
    enable = f"ALTER TABLE {table} ENABLE ROW LEVEL SECURITY"
    open_to_all = f"CREATE POLICY every_row ON {table} USING (true)"
    restrict = f"CREATE POLICY some_rows ON {table} AS RESTRICTIVE {condition}"
    return {
        "enabled": (f"{open_to_all}; {restrict}", enable),
        "new policy": (f"{open_to_all}; {enable}", restrict),
        "altered policy": (f"{open_to_all}; {enable}", f"ALTER POLICY every_row ON {table} {condition}"),
        "no bypass": (f"{open_to_all}; {restrict}; {enable}; ALTER ROLE {loader} BYPASSRLS",
                      f"ALTER ROLE {loader} NOBYPASSRLS"),
    }


@pytest.mark.parametrize("way", ["enabled", "new policy", "altered policy", "no bypass"])
def test_new_row_security_hides_rows_of_the_source(db, changer, loader, define, way):
    before, change = row_security("s", "USING (id <> 3)", loader)[way]
    define()
    db.execute(f"{before}; SET ROLE {loader}")
    warm(db)
    db.execute("INSERT INTO s VALUES (3, 'C')")
    edit(db)
    change_as_superuser(changer, change)
    assert after_a_run(db) == VERSIONED


@pytest.mark.parametrize("way", ["enabled", "new policy", "altered policy", "no bypass"])
def test_new_row_security_checks_writes_to_the_target(db, changer, loader, define, way):
    before, change = row_security("h", "USING (true) WITH CHECK (v <> 'B')", loader)[way]
    define()
    db.execute(f"{before}; SET ROLE {loader}")
    warm(db)
    edit(db)
    change_as_superuser(changer, change)
    with pytest.raises(errors.InsufficientPrivilege, match="row-level security"):
        run(db)


# The clock and the settings. The parser turns a literal into a constant, so a parsed query holds the time of parsing.

# 26 hours apart, so they never have the same date.
WEST, EAST = "Etc/GMT+12", "Etc/GMT-14"
LOCAL_LITERALS = ["date 'today'", "timestamptz '2024-01-01 00:00'"]


@pytest.mark.parametrize("now", ["timestamptz 'now'", "now()"])
def test_now_in_a_source_query_is_the_time_of_each_run(db, define, now):
    define(source=f"SELECT *, {now} AS seen FROM s", overwrite="seen")
    warm(db)
    with db.transaction():
        run(db)
        assert rows(db, "SELECT id, seen = now() FROM h WHERE id < 100 ORDER BY 1") == [(1, True), (2, True)]


def test_now_in_changed_at_is_the_time_of_each_run(db, define):
    define(changed_at="CASE v WHEN 'A' THEN '2024-01-01' WHEN 'W' THEN '2024-01-02' ELSE timestamptz 'now' END",
           track="v")
    warm(db)
    edit(db)
    with db.transaction():
        db.execute("CALL scd2.apply('h')")
        assert rows(db, "SELECT v FROM h WHERE valid_from = now()") == [("B",)]


def seen_after_a_run_in(db, zone, literal):
    """Whether each key has the value that the literal has in that zone."""
    with db.transaction():
        run(db)
        db.execute(f"SET LOCAL TimeZone = '{zone}'")
        return rows(db, f"SELECT id, seen = {literal} FROM h WHERE id < 100 ORDER BY 1")


@pytest.mark.parametrize("literal", LOCAL_LITERALS)
def test_a_literal_in_a_source_query_follows_the_zone_of_the_definition(db, changer, define, literal):
    define(source=f"SELECT *, {literal} AS seen FROM s", overwrite="seen", time_zone=WEST)
    warm(db)
    changer.execute("SELECT scd2.define('h', time_zone => %s)", [EAST])
    assert seen_after_a_run_in(db, EAST, literal) == [(1, True), (2, True)]


@pytest.mark.parametrize("literal", LOCAL_LITERALS)
def test_a_literal_in_a_source_query_ignores_the_zone_of_the_session(db, define, literal):
    define(source=f"SELECT *, {literal} AS seen FROM s", overwrite="seen", time_zone=WEST)
    warm(db)
    # ANALYZE drops the plans on s, so the query is parsed again under the new setting.
    db.execute(f"SET TimeZone = '{EAST}'; ANALYZE s")
    assert seen_after_a_run_in(db, WEST, literal) == [(1, True), (2, True)]


def test_a_changed_time_zone_of_the_definition_places_the_next_run(db, changer, define):
    define()
    warm(db)
    changer.execute("SELECT scd2.define('h', time_zone => %s)", [EAST])
    edit(db)
    assert after_a_run(db) == [(1, "A", 1, 19), (1, "B", 19, None), (2, "A", 1, None)]
