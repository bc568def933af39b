"""A staging table of text is hashed where it lies, and each text means there what the server's cast makes of it."""
import random
import re
import uuid

import psycopg
import pytest

ZONES = ["UTC", "America/New_York", "Australia/Lord_Howe"]


def digits(chance, least, most):
    return "".join(chance.choices("0123456789", k=chance.randint(least, most)))


def integer(bits):
    most = 2 ** (bits - 1) - 1
    return lambda chance: str(chance.choice([-1, 1]) * chance.choice([0, most, most >> chance.randrange(bits)]))


def decimal(whole, fraction):
    def spell(chance):
        after = digits(chance, 0, fraction)
        return chance.choice(["", "-"]) + (digits(chance, 1, whole) if whole else "0") + (after and f".{after}")
    return spell


def date(chance):
    # Clocks change on the last four, in one of the zones.
    return chance.choice([f"{chance.randint(1, 9999):04}-{chance.randint(1, 12):02}-{chance.randint(1, 28):02}",
                          "2000-02-29", "2023-12-31", "2024-03-10", "2024-11-03", "2024-04-07", "2024-10-06"])


def timestamp(precision, offsets=("",)):
    def spell(chance):
        fraction = digits(chance, 0, precision)
        clock = f"{chance.choice([1, 2, chance.randrange(24)]):02}:{chance.randrange(60):02}:{chance.randrange(60):02}"
        time = chance.choice(" T") + clock + (fraction and f".{fraction}") + chance.choice(offsets)
        return date(chance) + chance.choice([time, time, time, ""])
    return spell


# For each type, what makes its usual spellings.
USUAL = {
    "boolean": lambda chance: chance.choice(["t", "f", "true", "false", "TRUE", "False", "1", "0", "yes", "off"]),
    "smallint": integer(16),
    "integer": integer(32),
    "bigint": integer(64),
    "numeric": decimal(14, 9),
    "numeric(12,2)": decimal(10, 2),
    "numeric(3,3)": decimal(0, 3),
    "double precision": decimal(12, 12),
    "uuid": lambda chance: chance.choice([str.lower, str.upper])(str(uuid.UUID(int=chance.getrandbits(128)))),
    "varchar(4)": lambda chance: "".join(chance.choices("aé€ ", k=chance.randint(0, 4))),
    "date": date,
    "timestamp": timestamp(6),
    "timestamp(2)": timestamp(2),
    "timestamptz": timestamp(6, ["", "Z", "+00", "-05", "+05:45", "-00:30", "+15:59"]),
}

# A type, a text, and what a careless reading would make of it.
TRAPS = [
    ("boolean", "o", "true"), ("boolean", "", "false"), ("boolean", "truer", "true"),
    ("smallint", "65537", "1"), ("smallint", "32768", "-32768"), ("integer", "4294967297", "1"),
    ("bigint", "18446744073709551617", "1"), ("bigint", "9223372036854775808", "-9223372036854775808"),
    ("integer", "", "0"), ("integer", "-", "0"), ("integer", "1.0", "10"), ("integer", "1.", "1"),
    ("integer", "1x", "1"), ("numeric", "1e2", "1"),
    ("numeric", "18446744073709551617", "1"), ("numeric", "1.2.3", "1.2"),
    ("numeric(4,2)", "1.239", "1.23"), ("numeric(4,2)", "100", "0"), ("numeric(4,-1)", "15", "10"),
    ("double precision", "1" + "0" * 400, "Infinity"), ("double precision", "0." + "0" * 400 + "1", "0"),
    ("uuid", "g" * 8 + "-0000-0000-0000-" + "0" * 12, "0" * 32), ("varchar(2)", "abc", "ab"),
    ("date", "2023-02-29", "2023-03-01"), ("date", "1900-02-29", "1900-03-01"), ("date", "2023-13-01", "2024-01-01"),
    ("date", "0000-01-01", "0001-01-01 BC"), ("date", "2023-01-01 BC", "2023-01-01"),
    ("date", "2023-01-0:", "2023-01-10"),
    ("timestamp", "2023-01-01 25:00:00", "2023-01-02 01:00"), ("timestamp", "2023-01-01 01:60:00", "2023-01-01 02:00"),
    ("timestamp", "2023-01-01 01:00:00 PM", "2023-01-01 01:00"),
    ("timestamp", "2023-01-01 01:00:00+01", "2023-01-01 00:00"),
    ("timestamp", "2023-01-01 01:00:00.0000009", "2023-01-01 01:00"),
    ("timestamp(1)", "2023-01-01 01:00:00.19", "2023-01-01 01:00:00.1"),
    ("timestamptz", "2023-01-01 06:00:00+0530", "2023-01-01 01:00+00"),
    ("timestamptz", "2023-01-01 06:00:00+05:00:30", "2023-01-01 01:00+00"),
    ("timestamptz", "2023-01-01 17:00:00+16", "2023-01-01 01:00+00"),
]


@pytest.fixture
def equal_rows(db):
    """What each run has found in place."""
    found = []
    db.add_notice_handler(
        lambda notice: found.extend(map(int, re.findall(r"found (\d+) equal rows in place", notice.message_primary))))
    db.execute("SET client_min_messages = debug1; CREATE TABLE lines (id integer, v text)")
    return found


def stage(db, texts):
    db.execute("TRUNCATE lines")
    with db.cursor().copy("COPY lines FROM STDIN") as copy:
        for row in enumerate(texts):
            copy.write_row(row)


def start(db, target, type_name, source, options=""):
    db.execute(f"""CREATE TABLE {target} (id integer, v {type_name}, valid_from timestamptz, valid_to timestamptz,
                                          row_hash bytea);
                   SELECT scd2.define('{target}', '{source}', 'id'{options});
                   CALL scd2.apply('{target}', as_of => '2024-01-01')""")


def outcome(db, target):
    try:
        db.execute(f"CALL scd2.apply('{target}', as_of => '2024-01-02')")
    except psycopg.DataError as error:
        return error.sqlstate
    return db.execute(f"SELECT id, v::text, valid_to IS NULL FROM {target} ORDER BY id, valid_from").fetchall()


@pytest.mark.parametrize("type_name", USUAL)
def test_every_usual_spelling_finds_its_version(db, equal_rows, type_name):
    chance = random.Random(type_name)
    stage(db, [None, *(USUAL[type_name](chance) for _ in range(1000))])
    db.execute("SET min_parallel_table_scan_size = 0; SET parallel_leader_participation = off")
    for number, zone in enumerate(ZONES if type_name == "timestamptz" else ZONES[:1]):
        start(db, f"h{number}", type_name, "lines", f", time_zone => '{zone}'")
        assert len(outcome(db, f"h{number}")) == 1001
        assert equal_rows.pop() == 1001


def test_no_other_spelling_passes_for_a_value_that_it_resembles(db, equal_rows):
    for type_name, text, resembled in TRAPS:
        # The sample is the first row of each page, so it misses the text.
        stage(db, [None, resembled])
        start(db, "in_place", type_name, "lines")
        start(db, "by_cast", type_name, "SELECT * FROM lines OFFSET 0")
        stage(db, [None, text])
        assert outcome(db, "in_place") == outcome(db, "by_cast"), (type_name, text)
        db.execute("DROP TABLE in_place, by_cast")
    assert set(equal_rows) == {1}


def test_a_rare_spelling_of_the_same_value_changes_nothing(db, equal_rows):
    stage(db, ["1", "2", "3"])
    start(db, "h", "integer", "lines")
    stage(db, ["1", " +2", "4"])
    assert outcome(db, "h") == [(0, "1", True), (1, "2", True), (2, "3", False), (2, "4", True)]
    assert equal_rows == [1]
    assert db.execute("SELECT unchanged, versioned FROM scd2.runs ORDER BY run_id DESC").fetchone() == (2, 1)


@pytest.mark.parametrize("type_name, kept, lossy", [
    ("numeric(4,2)", "1.23", "1.231"), ("date", "2024-01-01", "2024-01-01 10:00:00"),
    ("timestamp(1)", "2024-01-01 10:00:00.1", "2024-01-01 10:00:00.11"),
])
def test_a_source_that_has_become_text_still_loses_nothing(db, equal_rows, type_name, kept, lossy):
    db.execute(f"CREATE TABLE typed AS SELECT id, '{kept}'::{type_name} AS v FROM generate_series(0, 1) AS id")
    start(db, "h", type_name, "typed")
    db.execute("SELECT scd2.define('h', source => 'lines')")
    stage(db, [kept, lossy])
    assert outcome(db, "h") == "22000"
