"""What is read and written without statements ends as it does with them, with every row and index entry in place."""
import psycopg
import pytest

from seeded_cases import for_each_case

COLUMNS = ["version_id bigint NOT NULL", "id int", "tag text", "v int", "valid_from date NOT NULL", "valid_to date",
           "is_current boolean NOT NULL", "row_hash bytea"]
HASH = [f"FOR VALUES WITH (MODULUS {modulus}, REMAINDER {n})" for modulus, n in [(2, 0), (4, 1), (4, 3)]]
DAYS = ["FOR VALUES FROM (MINVALUE) TO ('2024-01-03')", "FOR VALUES FROM ('2024-01-03') TO (MAXVALUE)"]
# The key, and the levels of partitions.
SCHEMES = {
    "plain": ("id", []),
    "hash": ("id", [("HASH (id)", HASH)]),
    "hash of two": ("tag, id", [("HASH (id, tag)", HASH)]),
    "list": ("tag, id", [("LIST (tag)", ["FOR VALUES IN ('a', 'c')", "FOR VALUES IN (NULL, 'b')", "DEFAULT"])]),
    "range": ("id", [("RANGE (id)", ["FOR VALUES FROM (MINVALUE) TO (7)", "FOR VALUES FROM (7) TO (200)",
                                     "FOR VALUES FROM (250) TO (399)", "DEFAULT"])]),
    "range of two": ("tag, id", [("RANGE (tag, id)", ["FOR VALUES FROM ('a', 100) TO ('b', 50)", "DEFAULT",
                                                      "FOR VALUES FROM ('b', 50) TO ('c', MAXVALUE)"])]),
    "hash, then start": ("id", [("HASH (id)", HASH), ("RANGE (valid_from)", DAYS)]),
    "flag, then hash": ("id", [("LIST (is_current)", ["FOR VALUES IN (true)", "DEFAULT"]), ("HASH (id)", HASH)]),
    "expression": ("id", [("HASH ((id / 10))", HASH)]),
}


def create(db, name, levels, columns=COLUMNS):
    """Every other partition has its columns in reverse order."""
    method, bounds = levels[0] if levels else (None, [])
    db.execute(f"CREATE TABLE {name} ({', '.join(columns)}) {f'PARTITION BY {method}' if method else ''}")
    for number, bound in enumerate(bounds):
        create(db, f"{name}_{number}", levels[1:], columns[::-1] if number % 2 else columns)
        db.execute(f"ALTER TABLE {name} ATTACH PARTITION {name}_{number} {bound}")


def define(db, name, key, levels):
    create(db, name, levels)
    db.execute(f"ALTER TABLE {name} ALTER version_id ADD GENERATED ALWAYS AS IDENTITY")
    db.execute("SELECT scd2.define(%s, 's', %s, on_null_key => 'match', on_late => 'splice')", [name, key])


def force_statements(db, name):
    """A trigger rules out direct writes, and a child direct reads."""
    db.execute(f"""CREATE TABLE {name}_child () INHERITS ({name});
                   CREATE FUNCTION nothing() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RETURN NULL; END';
                   CREATE TRIGGER nothing AFTER INSERT ON {name} EXECUTE FUNCTION nothing()""")


def rows_of(db, name):
    return db.execute(f"SELECT version_id, id, tag, v, valid_from, valid_to, is_current, row_hash FROM {name}"
                      " ORDER BY 1").fetchall()


def assert_in_place(db, name):
    leaves = db.execute("SELECT relid::text, pg_get_partition_constraintdef(relid) FROM pg_partition_tree(%s)"
                        " WHERE isleaf", [name]).fetchall()
    for leaf, bound in leaves or [(name, "true")]:
        assert db.execute(f"SELECT * FROM {leaf} WHERE ({bound}) IS NOT TRUE").fetchall() == []
        assert db.execute("SELECT bt_index_parent_check(indexrelid, heapallindexed => true) FROM pg_index"
                          " WHERE indrelid = %s::regclass", [leaf]).rowcount > 0


def change_source(case):
    """Changes keys that lie close together or far apart, in or out of order."""
    share = case.random.choice([0.02, 0.2, 1])
    old = dict(case.db.execute("SELECT id, v FROM s"))
    rows = [(key, case.random.randrange(3) if case.chance(share) else old.get(key, 0))
            for key in [None, *range(400)] if not case.chance(share / 5)]
    if case.chance(0.5):
        case.random.shuffle(rows)
    values = ", ".join(f"({'NULL' if key is None else key}, {v})" for key, v in rows)
    case.run("TRUNCATE s; INSERT INTO s SELECT id, (ARRAY['a', 'b', 'c', 'd'])[id % 5], v"
             f" FROM (VALUES {values}) AS given (id, v)")


@pytest.mark.parametrize("scheme", SCHEMES)
def test_runs_and_undo_end_as_they_do_by_statements(db, scheme):
    key, levels = SCHEMES[scheme]
    db.execute("CREATE EXTENSION amcheck; CREATE TABLE s (id int, tag text, v int)")
    define(db, "h", key, levels)
    define(db, "by_sql", key, [])
    force_statements(db, "by_sql")

    def on_both(case, call):
        for name in ("h", "by_sql"):
            case.run(call.format(name))
        assert rows_of(db, "h") == rows_of(db, "by_sql")
        assert_in_place(db, "h")

    def check(case):
        for day in case.random.sample(range(1, 20), 8):
            change_source(case)
            on_both(case, f"CALL scd2.apply('{{}}', as_of => '2024-01-{day}')")
            if case.chance(0.3):
                on_both(case, "SELECT scd2.undo('{}')")
        on_both(case, "SELECT scd2.undo('{}', 0)")
        assert rows_of(db, "h") == []

    for_each_case(db, 1, check)


def statements_on(db, name, call):
    """The first words of those that write the table or look its keys up."""
    texts = []
    db.add_notice_handler(lambda notice: texts.append(notice.message_primary.partition("Query Text: ")[2]))
    db.execute(call)
    lines = [text.splitlines()[0] for text in texts if text]
    return {line.split()[0] for line in lines
            if f"public.{name} " in line and (not line.startswith("SELECT") or "probe" in line)}


@pytest.mark.parametrize("scheme, change, run, undo", [
    ("plain", "", set(), set()),
    ("hash", "", set(), set()),
    ("hash, then start", "", {"SELECT"}, set()),
    ("flag, then hash", "", {"SELECT", "UPDATE"}, {"SELECT", "UPDATE"}),
    ("expression", "", {"SELECT", "UPDATE", "INSERT"}, {"SELECT", "UPDATE", "DELETE"}),
    ("hash", "ALTER TABLE h_1 ADD CHECK (v < 9)", {"UPDATE", "INSERT"}, {"UPDATE", "DELETE"}),
    ("hash", "CREATE INDEX ON h_2 USING hash (v)", set(), set()),
    ("hash", "CREATE INDEX ON h_2 USING brin (v)", {"UPDATE", "INSERT"}, {"UPDATE", "DELETE"}),
    ("hash", "CREATE TRIGGER t BEFORE UPDATE ON h_0 FOR EACH ROW EXECUTE FUNCTION suppress_redundant_updates_trigger()",
     {"UPDATE", "INSERT"}, {"UPDATE", "DELETE"}),
])
def test_statements_run_only_where_they_do_more(db, scheme, change, run, undo):
    db.execute("CREATE TABLE s AS SELECT id, 'a' AS tag, 0 AS v FROM generate_series(1, 20) AS id")
    define(db, "h", *SCHEMES[scheme])
    db.execute(f"CALL scd2.apply('h', as_of => '2024-01-01'); UPDATE s SET v = 1; {change}")
    first = rows_of(db, "h")
    db.execute("""LOAD 'auto_explain'; SET auto_explain.log_min_duration = 0; SET auto_explain.log_level = notice;
                  SET auto_explain.log_nested_statements = on""")
    assert statements_on(db, "h", "CALL scd2.apply('h', as_of => '2024-01-05')") == run
    assert len(rows_of(db, "h")) == 40
    assert statements_on(db, "h", "SELECT scd2.undo('h')") == undo
    assert rows_of(db, "h") == first


@pytest.mark.parametrize("order", ["id", "id DESC"])
@pytest.mark.parametrize("timing", ["commit", "queue"])
def test_a_large_captured_update_leaves_out_what_was_rolled_back(db, timing, order):
    db.execute(f"""CREATE EXTENSION amcheck;
                   CREATE TABLE t AS SELECT id, 0 AS v FROM generate_series(1, 3000) AS id ORDER BY {order};
                   ALTER TABLE t ADD PRIMARY KEY (id);
                   SELECT scd2.define('h', 't', capture => '{timing}')""")
    db.execute("""BEGIN; SET LOCAL enable_indexscan = off;
                  UPDATE t SET v = 1 WHERE id <= 1500;
                  SAVEPOINT half; DELETE FROM t WHERE id BETWEEN 1501 AND 2000; ROLLBACK TO half;
                  DELETE FROM t WHERE id > 2900; COMMIT""")
    db.execute("CALL scd2.apply('h')")
    assert db.execute("SELECT v, is_current, min(id), max(id), count(*) FROM h GROUP BY v, is_current, id > 2900"
                      " ORDER BY 3, 1").fetchall() == [
        (0, False, 1, 1500, 1500), (1, True, 1, 1500, 1500), (0, True, 1501, 2900, 1400), (0, False, 2901, 3000, 100)]
    assert_in_place(db, "h")


@pytest.mark.parametrize("options", ["capture => 'commit'", "key => 'id'"])
def test_each_kind_of_index_gets_the_values_of_its_rows(db, options):
    """They are kept from the making of a row until it is written, while other rows are made."""
    db.execute(f"""CREATE EXTENSION amcheck;
                   CREATE TABLE t (id int PRIMARY KEY, n int, word text, label name, long text, list int[]);
                   ALTER TABLE t ALTER long SET STORAGE EXTERNAL;
                   INSERT INTO t
                   SELECT id, 0, nullif('W' || id % 700, 'W1'), 'L' || id, repeat(id || 'x', 600), ARRAY[id]
                   FROM generate_series(1, 1500) AS id ORDER BY md5(id::text);
                   SELECT scd2.define('h', 't', {options}); CALL scd2.apply('h');
                   CREATE INDEX ON h (label, word) INCLUDE (list); CREATE INDEX ON h (long) WHERE id % 2 = 0;
                   CREATE INDEX ON h ((id + n), word, lower(word), (list || n), (word::name));
                   CREATE INDEX words ON h USING hash (word)""")
    db.execute("UPDATE t SET n = 1, word = word || 'b'")
    db.execute("CALL scd2.apply('h')")
    assert db.execute("""SELECT bt_index_parent_check(indexrelid, heapallindexed => true) FROM pg_index
                         WHERE indrelid = 'h'::regclass AND indexrelid <> 'words'::regclass""").rowcount == 6
    count = "SELECT sum((SELECT count(*) FROM h WHERE word = w)) FROM (SELECT DISTINCT word FROM h) AS sought (w)"
    db.execute("SET enable_seqscan = off; SET enable_indexonlyscan = off")
    assert "words" in str(db.execute(f"EXPLAIN {count}").fetchall())
    assert db.execute(count).fetchone() == (2 * 1497,)


@pytest.mark.parametrize("taker, keeper", [("{last} - 1", "{last}"), ("{last}", "{last} - 1")])
@pytest.mark.parametrize("options, index", [("capture => 'commit'", "(code) WHERE is_current"),
                                            ("mode => 'mirror'", "(code)")])
def test_a_unique_value_cannot_be_taken_from_a_row_that_changes_too(db, options, index, taker, keeper):
    """Wherever the two rows fall among those that are written together."""
    db.execute(f"""CREATE TABLE t AS SELECT id, id AS code, 0 AS n, repeat('x', 1500) AS filler
                   FROM generate_series(1, 90) AS id;
                   ALTER TABLE t ADD PRIMARY KEY (id);
                   SELECT scd2.define('h', 't', {options}); CALL scd2.apply('h');
                   CREATE UNIQUE INDEX codes ON h {index}; CREATE INDEX ON h (n)""")
    for last in range(2, 90):
        change = f"UPDATE t SET n = 1, code = CASE id WHEN {taker} THEN {keeper} ELSE id END WHERE id <= {{last}}"
        with pytest.raises(psycopg.errors.UniqueViolation, match="codes"), db.transaction():
            db.execute(change.format(last=last))
            db.execute("CALL scd2.apply('h')" if "mirror" in options else "SELECT")


@pytest.mark.parametrize("timing", ["commit", "queue"])
@pytest.mark.parametrize("index", ["(code)", "((code + 1))"])
def test_a_unique_value_can_pass_from_one_captured_key_to_another(db, timing, index):
    db.execute(f"""CREATE TABLE t AS SELECT id, id AS code, 0 AS n FROM generate_series(1, 2000) AS id;
                   ALTER TABLE t ADD PRIMARY KEY (id);
                   SELECT scd2.define('h', 't', capture => '{timing}')""")
    db.execute("UPDATE t SET n = 1 WHERE id = 1")
    db.execute(f"CALL scd2.apply('h'); CREATE UNIQUE INDEX ON h {index} WHERE is_current")
    db.execute("UPDATE t SET code = 2001 - id")
    db.execute("CALL scd2.apply('h')")
    assert db.execute("SELECT count(*) FROM h WHERE is_current AND id + code = 2001").fetchone() == (2000,)


def test_captured_changes_reuse_the_room_that_closed_versions_left(db):
    db.execute("""CREATE TABLE s (id int PRIMARY KEY, v int, padding text) WITH (autovacuum_enabled = off);
                  INSERT INTO s SELECT i, 0, repeat('x', 100) FROM generate_series(1, 1000) AS i;
                  SELECT scd2.define('h', 's', capture => 'commit');
                  ALTER TABLE h SET (autovacuum_enabled = off);
                  CREATE TABLE pages AS SELECT version_id, (ctid::text::point)[0] AS page FROM h""")
    for key in range(1, 1001):
        db.execute("UPDATE s SET v = 1 WHERE id = %s", [key])
    closed, stayed = db.execute("""SELECT count(*), count(*) FILTER (WHERE (h.ctid::text::point)[0] = page)
                                   FROM h JOIN pages USING (version_id) WHERE NOT is_current""").fetchone()
    assert closed == 1000
    assert stayed > 500


def test_a_rollback_of_all_captured_changes_leaves_no_file_open(db):
    db.execute("""CREATE TABLE t AS SELECT id, 0 AS v FROM generate_series(1, 5000) AS id;
                  ALTER TABLE t ADD PRIMARY KEY (id);
                  SELECT scd2.define('h', 't', capture => 'commit'); SET work_mem = '64kB'""")
    notices = []
    db.add_notice_handler(lambda notice: notices.append(notice.message_primary))
    db.execute("BEGIN; SAVEPOINT start; UPDATE t SET v = 1; ROLLBACK TO start; COMMIT")
    assert notices == []
    assert db.execute("SELECT count(*) FROM h").fetchone() == (5000,)


def test_a_published_partition_without_a_replica_identity_refuses_the_run(db):
    db.execute("CREATE TABLE s AS SELECT id, 'a' AS tag, 0 AS v FROM generate_series(1, 20) AS id")
    define(db, "h", *SCHEMES["hash"])
    db.execute("""CALL scd2.apply('h', as_of => '2024-01-01'); UPDATE s SET v = 1;
                  ALTER TABLE h_1 REPLICA IDENTITY NOTHING; CREATE PUBLICATION p FOR TABLE h_1""")
    with pytest.raises(psycopg.errors.ObjectNotInPrerequisiteState, match="replica identity"):
        db.execute("CALL scd2.apply('h', as_of => '2024-01-02')")
    db.execute("ALTER TABLE h_1 REPLICA IDENTITY FULL; CALL scd2.apply('h', as_of => '2024-01-02')")
    assert len(rows_of(db, "h")) == 40


@pytest.mark.parametrize("keys, is_planned", [(200, False), (5000, True)])
def test_only_large_partitions_are_read_by_a_plan(db, keys, is_planned):
    db.execute("CREATE TABLE s AS SELECT id, 'a' AS tag, 0 AS v FROM generate_series(1, %s) AS id" % keys)
    define(db, "h", *SCHEMES["hash"])
    db.execute("""CALL scd2.apply('h', as_of => '2024-01-01'); UPDATE s SET v = 1 WHERE id <= 7;
                  DELETE FROM s WHERE id > 5 AND id <= 9;
                  LOAD 'auto_explain'; SET auto_explain.log_min_duration = 0;
                  SET auto_explain.log_level = notice; SET auto_explain.log_nested_statements = on""")
    notices = []
    db.add_notice_handler(lambda notice: notices.append(notice.message_primary))
    db.execute("CALL scd2.apply('h', as_of => '2024-01-02')")
    assert any("FROM public.h " in notice for notice in notices) == is_planned
    assert notices[-1] == f'"h": 0 inserted, 5 versioned, 0 updated, 4 closed, {keys - 9} unchanged'
