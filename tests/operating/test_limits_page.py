import re
from pathlib import Path
from pkgutil import resolve_name

from datta import config

PAGE = Path(__file__).parents[2] / "docs" / "reference" / "limits.md"
UNITS = {"KB": 2**10, "MB": 2**20, "min": 60}


def stated(cell):
    number, _, unit = cell.partition(" ")
    return int(number.replace(",", "")) * UNITS.get(unit, 1)


def actual(name):
    variables = {variable.name: variable for variable in config.VARIABLES.values()}
    value = variables[name].read({}) if name in variables else resolve_name(name)
    return float(str(value).removesuffix("s"))  # Postgres's own limits are written as "25s"


def test_every_stated_limit_is_the_one_in_the_code():
    rows = re.findall(r"^\|[^|]+\| (\d[^|]*) \|[^|]+\| (.+) \|$", PAGE.read_text(), re.MULTILINE)
    assert len(rows) > 50
    assert {name: stated(value) for value, name in rows} == {name: actual(name.strip("`")) for _, name in rows}
