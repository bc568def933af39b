"""One day's rows from sources that are no plain table, or under options that give each row more meaning."""
from dataclasses import replace

from .contenders import second_day
from .data import DataSet, select_list
from .feeds import text_lines
from .model import Contender, Table
from .templates import DAY1, DAY2


def defined_as(name: str, data: DataSet, target: Table, options: str) -> Contender:
    contender = second_day(name, data, 1, target, f"CALL scd2.apply('{target.name}', as_of => {DAY2})")
    return replace(contender, prepare=f"SELECT scd2.define('{target.name}', {options})")


def filtered_view(data: DataSet) -> Contender:
    """The filter keeps every row, and the casts every value."""
    columns = select_list({name: name for name in data.key | data.values} | {"joined_on": "joined_on::timestamp::date"})
    contender = defined_as("view", data, data.history(), "source => 'filtered'")
    view = f"CREATE VIEW filtered AS SELECT {columns} FROM {data.day2(1).name} WHERE country <> 'none'"
    return replace(contender, prepare=f"{view}; {contender.prepare}")


def text_staging(data: DataSet) -> Contender:
    """The history has its own types, and has been loaded from text since day 1. scd2 adds the partial index."""
    name, lines = data.table_name("from_text"), text_lines(data, 0)
    as_text = select_list({column: f"{column}::text" for column in data.key | data.values})
    build = (f"CREATE TABLE {name} (LIKE {data.history().name} INCLUDING IDENTITY,"
             " PRIMARY KEY (id, valid_from), UNIQUE (version_id));"
             f"CALL scd2.apply('{name}', 'SELECT {as_text} FROM {data.day1().name}', 'id', as_of => {DAY1})")
    target = Table(name, build, (data.history(),))
    return replace(defined_as("text staging", data, target, f"source => '{lines.name}'"), also_reads=(lines,))


def scoped(data: DataSet) -> Contender:
    name = data.table_name("scoped")
    build = (f"SELECT scd2.define('{name}', '{data.day1().name}', 'id', scope_by => 'country');"
             f"CALL scd2.apply('{name}', as_of => {DAY1})")
    return defined_as("scope_by", data, Table(name, build, (data.day1(),)), f"source => '{data.day2(1).name}'")


def timed(data: DataSet) -> Contender:
    name = data.table_name("timed")
    rows = Table(name, f"CREATE TABLE {name} AS SELECT *, {DAY2} AS changed_at FROM {data.day2(1).name}",
                 (data.day2(1),))
    options = f"source => '{name}', changed_at => 'changed_at', on_missing => 'close'"
    return replace(defined_as("changed_at", data, data.history(), options), also_reads=(rows,))
