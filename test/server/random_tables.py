"""A history table h with random options, its source s, and random rows for it.

A key is (src, id), whether or not the table has src. A time is on the clock of the table's time zone.
"""
import json
from collections import Counter, namedtuple
from datetime import date, datetime, timedelta, timezone
from decimal import Decimal
from zoneinfo import ZoneInfo

from naive_history import COMPARED, Behaviours

TYPES = {"a": "text", "b": "numeric", "c": "integer", "d": "date"}
# Few values, so that a key often returns to an earlier one. The numerics are equal in pairs.
VALUES = {"a": ["p", "", None], "b": [Decimal("1.0"), Decimal("1.00"), Decimal("2"), Decimal("2.0"), None],
          "c": [0, 1, None], "d": [date(1969, 2, 3), date(2024, 3, 2), None]}
# Where a table has ballast, this key stands for many that get the same rows.
BALLAST = ("x", 1000)
COUNTS = ["source_rows", "inserted", "versioned", "updated", "corrected", "closed", "unchanged", "skipped"]

Row = namedtuple("Row", "key start end open deleted number values")


def literal(value):
    if value is None:
        return "NULL"
    return "'" + (json.dumps(value) if isinstance(value, dict) else str(value)).replace("'", "''") + "'"


def arguments(named):
    return "".join(f", {name} => {literal(value)}" for name, value in named.items() if value)


def random_behaviours(case, options=(*COMPARED, "track", "fixed", "ignore")):
    behaviours = Behaviours({column: case.random.choice(options) for column in TYPES})
    if "track" in options:
        behaviours.option_of["a"] = "track"
    behaviours.keep_previous = [column for column in behaviours.columns(*COMPARED) if case.chance(0.25)]
    behaviours.keep_current = [column for column in behaviours.columns(*COMPARED)
                               if "track" in options and case.chance(0.1)]
    return behaviours


def random_values(case, before=None):
    """New values, or those from before with a few drawn again."""
    return {column: before[column] if before and case.chance(0.7) else case.random.choice(choices)
            for column, choices in VALUES.items()}


def random_times(case, count):
    """Rising times with no change of daylight-saving time between them. Several often fall on one day."""
    time = case.random.choice([datetime(1969, 12, 30), datetime(2024, 1, 30)])
    for _ in range(count):
        time += timedelta(hours=case.random.choice([1, 11, 12, 24, 24, 48]))
        yield time


class RandomTable:
    def __init__(self, case, layout, behaviours, *, ballast=0, plain_source=False, **options):
        """`plain_source` keeps to what parallel workers can read. The options go to scd2.define."""
        self.case, self.layout, self.behaviours, self.ballast = case, layout, behaviours, ballast
        self.options = options
        self.zone = case.random.choice(["UTC", "Asia/Kolkata", "America/New_York"])
        self.flags = options.get("on_missing") == "flag" or "is_deleted" in options.get("columns", {})
        self.scoped = not plain_source and case.chance(0.3)
        self.key_columns = ["src", "id"] if self.scoped or case.chance(0.3) else ["id"]
        # Citus takes no NULL in the column that it distributes by.
        null_keys = case.chance(0.3) and ("src" in self.key_columns or not case.distributed)
        self.keys = [(src, number) for src in ("xy" if "src" in self.key_columns else "x")
                     for number in [None if null_keys else 0, *range(1, case.up_to(3))]]
        self.sources = ["s", "SELECT * FROM s"] + ([] if plain_source else ["SELECT * FROM s ORDER BY id DESC"])
        self.extra_columns = {"at": "timestamptz", "seq": "integer", "op": "text"} if "changed_at" in options else {}
        self.columns = {**({"src": "text"} if "src" in self.key_columns else {}), "id": "integer", **TYPES,
                        **self.extra_columns}

        case.run("DROP TABLE IF EXISTS h, m, s")
        case.run(f"CREATE TABLE s ({', '.join(f'{name} {kind}' for name, kind in self.columns.items())})")
        if case.distributed:
            column = "src" if null_keys else case.random.choice(self.key_columns)
            case.run(f"SELECT create_distributed_table('s', '{column}')")
        listed = {option: behaviours.columns(option) for option in ["overwrite", "overwrite_all", "fixed", "ignore"]
                  if option != "overwrite" or "mode" not in options}
        listed.update(key=self.key_columns, keep_previous=behaviours.keep_previous,
                      keep_current=behaviours.keep_current, ignore=listed["ignore"] + list(self.extra_columns))
        named = {**{option: ", ".join(columns) for option, columns in listed.items()}, **layout.options, **options,
                 "columns": {**layout.options.get("columns", {}), **options.get("columns", {})},
                 "time_zone": self.zone, "scope_by": self.scoped and "src", "on_null_key": null_keys and "match"}
        case.run(f"SELECT scd2.define('h', 's'{arguments(named)})")
        if case.distributed and case.chance(0.15):
            case.run("SELECT undistribute_table('s')")

    def weight(self, key):
        return self.ballast if key == BALLAST else 1

    def instant(self, time):
        return time.replace(hour=0) if self.layout.time_type == "date" else time

    def exact(self, time):
        return time.replace(tzinfo=ZoneInfo(self.zone)).astimezone(timezone.utc)

    def stage(self, rows):
        """Fills the source with (key, values) pairs."""
        def listed(key, values, id_sql):
            row = {"src": key[0], **values}
            return ", ".join(id_sql if column == "id" else literal(row.get(column)) for column in self.columns)

        statements = ["TRUNCATE s" if self.ballast else "DELETE FROM s"]
        self.print_portably()
        if few := [f"({listed(key, values, literal(key[1]))})" for key, values in rows if key != BALLAST]:
            statements.append("INSERT INTO s VALUES " + ", ".join(few))
        statements += [f"INSERT INTO s SELECT {listed(key, values, f'{key[1]} + n')}"
                       f" FROM generate_series(0, {self.ballast - 1}) AS n" for key, values in rows if key == BALLAST]
        self.case.run("; ".join(statements))

    def run_arguments(self, time, **named):
        """The source and the time, each in one of its forms."""
        as_of = time and (time if self.case.chance(0.5) else self.exact(time))
        return "'h'" + arguments({"source": self.case.random.choice(self.sources), "as_of": as_of, "force": True,
                                  **named})

    def apply(self, time, **named):
        self.case.run(f"CALL scd2.apply({self.run_arguments(time, **named)})")

    def print_portably(self):
        """Under another style, Citus would send its workers the dates in the test's own statements wrongly."""
        if self.case.distributed:
            self.case.run("SET DateStyle = ISO")

    def query(self, statement):
        self.print_portably()
        return self.case.db.execute(statement, binary=True, prepare=False).fetchall()

    def last_counts(self):
        [counts] = self.query(f"SELECT {', '.join(COUNTS)} FROM scd2.runs ORDER BY run_id DESC LIMIT 1")
        return +Counter(dict(zip(COUNTS, counts)))

    def tuples(self):
        """Changes with any write to the table, even of the same values."""
        return self.query("SELECT count(*), sum(hashtext(xmin::text || ctid::text)) FROM h")

    def key_sql(self):
        src = "src" if "src" in self.key_columns else "'x'::text"
        return f"{src}, CASE WHEN id > {BALLAST[1]} THEN {BALLAST[1]} ELSE id END"

    def rows(self):
        """The table as a multiset of rows with half-open intervals."""
        layout = self.layout
        stored = self.behaviours.stored()
        selected = [self.key_sql(), layout.start_sql(self.zone), layout.end_sql(self.zone), layout.open_sql(self.zone),
                    f'"{layout.is_deleted}"::boolean' if self.flags else "false",
                    f'"{layout.version_number}"' if layout.version_number else "NULL::integer", *stored]
        groups = ", ".join(str(position + 1) for position in range(len(selected) + 1))
        found = self.query(f"SELECT {', '.join(selected)}, count(*) FROM h GROUP BY {groups}")
        return Counter({Row(row[:2], *row[2:7], tuple(zip(stored, row[7:-1]))): row[-1] for row in found})

    def expected_rows(self, history):
        """What rows() gives for a NaiveHistory: all of it that the layout has columns for."""
        layout = self.layout
        rows = Counter()
        for key in history.by_key:
            for number, version in enumerate(history.versions(key), 1):
                stretched = layout.first_start and number == 1
                start = datetime.fromisoformat(layout.first_start) if stretched else version.start
                window = (start, version.end) if layout.valid_from else (None, None)
                values = tuple((column, version.values.get(column)) for column in self.behaviours.stored())
                rows[Row(key, *window, version.end is None, version.deleted, number if layout.version_number else None,
                         values)] += self.weight(key)
        return rows

    def version_ids(self):
        """Each surrogate key with its business key."""
        if not self.layout.version_id:
            return set()
        return set(self.query(f"SELECT \"{self.layout.version_id}\", {', '.join(self.key_columns)} FROM h"))

    def assert_numbers_and_main_agree(self):
        key = f"({', '.join(self.key_columns)})"
        if entity := self.layout.entity_id:
            [counts] = self.query(f"SELECT count(DISTINCT ROW{key}), count(DISTINCT {entity}),"
                                  f" count(DISTINCT ({key}, {entity})) FROM h")
            assert len(set(counts)) == 1, "each key has one entity_id of its own"
        if self.options.get("main"):
            columns = self.key_columns + self.behaviours.columns(*COMPARED, "fixed")
            columns = ", ".join(f'"{column}"' for column in [*columns, self.layout.version_id] if column)
            live = self.layout.open_sql(self.zone) + (f' AND NOT "{self.layout.is_deleted}"::boolean' * self.flags)
            current, main = f"SELECT {columns} FROM h WHERE {live}", f"SELECT {columns} FROM m"
            assert self.query(f"({current} EXCEPT ALL {main}) UNION ALL ({main} EXCEPT ALL {current})") == []
