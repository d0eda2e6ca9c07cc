"""Fuzzes every parser of user input. Each must return a result or raise a readable UserError."""

import json

from hypothesis import given, settings, strategies as st
from support.samples import LESSON, make_class_codes
from support.sections import make_answer_events, request_sections
from support.tables import load_dataset

from rater.errors import UserError
from rater.site.config import parse_config, read_config
from rater.site.pages import PAGES
from rater.site.render import get_page_sections
from rater.state.settings import SETTINGS
from rater.tables.answers import read_answers
from rater.tables.files import open_text
from rater.tables.layouts import LAYOUTS, ROLES, infer_answer_schema
from rater.tables.options import infer_option_schema, read_options
from rater.tables.raw_table import SEPARATORS, pad_cells
from rater.tables.report import build_report


def make_text_strategy(*fragments):
    return st.lists(st.sampled_from(fragments) | st.text(max_size=2), max_size=30).map("".join)


def parse_or_get_error(parse):
    try:
        return parse()
    except UserError as error:
        message = str(error)
    assert message.endswith(".")
    assert len(message) < 600
    return message


def request_page(name, raw_settings=(), log=(), **controls):
    sections = list(get_page_sections(next(page for page in PAGES if page.name == name)))
    response = request_sections(sections, log, raw_settings, controls)
    assert "views" in response or response["message"].endswith(".")
    return response


@given(
    st.dictionaries(
        st.sampled_from(list(SETTINGS)),
        make_text_strategy("1", "nav", ",", "https://", "a.b", ":", "R1-", "-", "²"),
        max_size=2,
    )
)
@settings(max_examples=300)
def test_links(raw_settings):
    assert request_page("rate", raw_settings)


@given(
    st.integers(1, 4).flatmap(
        lambda width: st.lists(
            st.text("...#=", min_size=width, max_size=width), min_size=1, max_size=4
        )
    ),
    st.data(),
)
def test_rooms(rows, data):
    cells = list("/".join(rows))
    for marker in "RB":
        cells[data.draw(st.integers(0, len(cells) - 1))] = marker
    for name in ("rate", "compare", "policy", "classroom"):
        assert request_page(
            name,
            {"room": "".join(cells)},
            simulated=True,
            choose=True,
            **{"predict-equal": "zero"},
        )


@given(make_text_strategy(*make_class_codes(2, 3), "R1-", "0", "ZZZZZ", "-", "\n", " ", "–"))
def test_codes(text):
    assert (
        request_page("classroom", codes=text)["views"]["classroom.code_input"]["studentCount"] <= 2
    )


@given(
    make_text_strategy(
        *(f"\n{name} = " for name in [*SETTINGS, "version"]),
        "1",
        '"hall"',
        "[",
        "]",
        ",",
        "{}",
        "true",
        "1979-05-27",
    )
)
@settings(max_examples=300)
def test_configs(text):
    assert parse_or_get_error(lambda: parse_config(text, read_config(None)))


CELL = st.sampled_from(
    ["x", "y", "a", "tie", "", "1", "2,5", "1.234", "1e30", "-1e-30", "1e999", "5%", '"', "name"]
) | st.text(max_size=2)
TABLE = st.tuples(st.sampled_from(",;\t"), st.lists(st.lists(CELL, max_size=4), max_size=5)).map(
    lambda parts: "\n".join(map(parts[0].join, parts[1]))
)


@given(st.sampled_from(["", "a,b,winner\n", "winner;loser\n"]), TABLE, st.binary(max_size=6))
@settings(max_examples=500)
def test_answer_tables(header, table, tail):
    for data in ((header + table).encode(), (header + table).encode() + tail):
        assert json.dumps(
            parse_or_get_error(lambda data=data: build_report_output(load_dataset(data))),
            allow_nan=False,
        )


def build_report_output(data):
    fit_report = build_report(data, data.has_sides)
    return str(fit_report.headline), fit_report.to_json()


ROLE = st.sampled_from([*ROLES, "", "name", "feature"])
SCHEMA_OVERRIDES = st.fixed_dictionaries(
    {},
    optional={
        "separator": st.sampled_from([*SEPARATORS, "?"]),
        "header": st.none() | st.integers(-1, 4),
        "roles": st.lists(ROLE, max_size=5)
        | st.sampled_from([sum(layout, ()) for layout in LAYOUTS]),
    },
)
JSON_VALUE = st.recursive(
    st.none() | st.booleans() | st.floats() | CELL,
    lambda inner: (
        st.lists(inner, max_size=3)
        | st.dictionaries(ROLE | st.sampled_from(["data", "columns", "role"]), inner, max_size=3)
    ),
    max_leaves=8,
)


def override_roles(schema, overrides, valid_roles):
    """Replace the inferred roles, as the preview's column menus do."""
    roles = [role if role in valid_roles else "" for role in overrides.get("roles", schema.roles)]
    return schema._replace(roles=tuple(pad_cells(roles, len(schema.roles))))


@given(TABLE | st.lists(JSON_VALUE.map(json.dumps), max_size=2).map("\n".join), SCHEMA_OVERRIDES)
@settings(max_examples=400)
def test_tables_with_schema_overrides(text, overrides):
    grid = parse_or_get_error(lambda: open_text(text))
    if not isinstance(grid, str):
        answers = override_roles(infer_answer_schema(grid, overrides), overrides, ROLES)
        options = override_roles(
            infer_option_schema(grid, overrides), overrides, ("name", "feature")
        )
        assert json.dumps(
            parse_or_get_error(lambda: build_report_output(read_answers(grid, answers))),
            allow_nan=False,
        )
        assert parse_or_get_error(lambda: read_options(grid, options))


@given(
    TABLE
    | st.lists(CELL, min_size=4, max_size=4).map(lambda c: "name;p;q\nx;{};{}\ny;{};{}".format(*c))
)
@settings(max_examples=500)
def test_option_tables(table):
    log = make_answer_events([("x", "y", 1)] * 2, stream="own-typed")
    assert "views" in request_page("own", log=log, table=table)


FIELD_VALUE = (
    st.none()
    | st.integers(-2, 3)
    | st.sampled_from(["1", "A", "sim", "000000000-test", *LESSON.moves[:2], [], {}, ["A", []]])
)
EVENT_TYPES = """answer skip flip remove undo reset simulate resume press draft
give rank fit judge drop drop-response""".split()
FIELD_NAMES = "a b chose of who add guess arg code edits learner next name text simulated".split()
STREAM = st.sampled_from(
    "rate routes simulated compare feel rank scores own own-snacks own-tables".split()
)
STORED_EVENT = st.fixed_dictionaries(
    {
        **dict.fromkeys(FIELD_NAMES, FIELD_VALUE),
        **dict.fromkeys(("type", "button"), st.sampled_from(EVENT_TYPES)),
        **dict.fromkeys(("on", "log"), STREAM),
        "v": st.integers(1, 2),
    }
)


@given(st.lists(STORED_EVENT, max_size=8))
def test_stored_logs(events):
    log = [{"id": f"{index:09d}-test", **fields} for index, fields in enumerate(events)]
    for name in ("rate", "compare", "scores", "own"):
        assert "views" in request_page(name, log=log)
