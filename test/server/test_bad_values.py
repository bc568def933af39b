"""A bad source row is counted wherever it is found, and its error names the cure."""
import psycopg
import pytest


@pytest.mark.parametrize("source", ["lines", "SELECT * FROM lines OFFSET 0"])
@pytest.mark.parametrize("values", [["1", "x"], ["5", "x"], ["1", "5"], ["1", "5", "x"], ["1", "1", "x"]])
def test_every_row_of_a_bad_key_is_rejected_even_if_the_history_has_it(db, source, values):
    db.execute("CREATE TABLE lines AS SELECT id::text, '1' AS v FROM generate_series(1, 3) AS id")
    db.execute("CREATE TABLE h (id int, v int, valid_from date, valid_to date, row_hash bytea)")
    db.execute("SELECT scd2.define('h', source => %s, key => 'id', on_missing => 'close', max_rejected => 9)", [source])
    db.execute("CALL scd2.apply('h', as_of => '2024-01-01')")
    db.execute("DELETE FROM lines WHERE id = '1'")
    db.execute("INSERT INTO lines SELECT '1', unnest(%s::text[])", [values])
    db.execute("CALL scd2.apply('h', as_of => '2024-01-02')")

    assert db.execute("SELECT source_rows, unchanged, rejected FROM scd2.runs ORDER BY run_id DESC").fetchone() == (
        2 + len(values), 2, len(values))
    assert sorted(v for v, in db.execute("SELECT source_row ->> 'v' FROM scd2.rejects")) == values
    assert db.execute("SELECT v, valid_to FROM h WHERE id = 1").fetchall() == [(1, None)]


@pytest.mark.parametrize("type_name", ["date", "timestamptz"])
def test_a_date_in_another_order_names_date_order(db, type_name):
    db.execute("CREATE TABLE lines AS SELECT 1 AS id, '13/04/2024' AS day")
    db.execute(f"CREATE TABLE h (id int, day {type_name}, valid_from date, valid_to date)")
    db.execute("SELECT scd2.define('h', source => 'lines', key => 'id', date_order => 'mdy')")
    with pytest.raises(psycopg.errors.DatetimeFieldOverflow) as refusal:
        db.execute("CALL scd2.apply('h')")
    assert "date_order => 'mdy'" in refusal.value.diag.message_hint

    db.execute("SELECT scd2.define('h', date_order => 'dmy')")
    db.execute("CALL scd2.apply('h')")
    assert db.execute("SELECT to_char(day, 'DD Mon') FROM h").fetchall() == [("13 Apr",)]
