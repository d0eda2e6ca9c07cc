"""Importing students' names, and keeping names and unused columns out of links and storage."""

import csv
import json
from base64 import b64encode
from random import Random

import pytest
from hypothesis import given, strategies as st
from support.moodle_report import HEADER, build_code, build_row, format_text, format_workbook
from support.samples import ENVIRONMENT, make_room, simulate_ratings
from support.sections import get_view, make_answer_events, request_sections

from rater.core.chatbot.task import ReplyTask
from rater.pages.common.route_environment import get_environment
from rater.site.config import parse_config, read_config
from rater.state.class_codes import decode_code, encode_code, replace_name
from rater.state.room_format import format_room

A, B, C, D = map(build_code, range(4))


def get_label(code):
    return "…" + code.replace("-", "")[-4:]


def store_input(context, drafts=(), settings=()):
    """Return the drafts after the page has stored the pending input in `context`."""
    view = get_view("classroom.code_input", [], settings, drafts, {"revision": "1", **context})
    assert view["error"] is None
    return dict(drafts) | view["update"]["drafts"]


def paste_text(text, drafts=()):
    return store_input({"pastedText": text}, drafts)


def make_file_context(name, content):
    size, encoded = str(len(content)), b64encode(content).decode()
    return {"revision": "1", "fileName": name, "fileSize": size, "fileBase64": encoded}


def get_rows(drafts):
    rows = get_view("classroom.assessment.gradebook", controls=drafts)["rows"]
    return [(row["name"], row["label"]) for row in rows]


def build_expected(*pairs):
    return [(name, get_label(code)) for name, code in pairs]


@pytest.mark.parametrize(
    "text",
    [
        f"{A}\nAmara Okafor\n{B}\nBen King",
        f"{A} thank you miss\n{B}, see you",
        f"Amara: {A}\n9B\t{B}",
        f"name, code\n{A}, thank you miss\n\nsorry, {B}",
    ],
)
def test_chat_text_is_never_a_name(text):
    assert get_rows({"codes": text}) == build_expected(("", A), ("", B))
    assert get_rows(paste_text(text)) == build_expected(("", A), ("", B))


@given(st.text(min_size=1, max_size=60))
def test_a_name_round_trips_and_can_be_removed(name):
    named = replace_name(A, name)
    assert named.startswith("R3-")
    assert decode_code(ENVIRONMENT, named) == decode_code(ENVIRONMENT, A)._replace(name=name)
    assert replace_name(named, "") == A


def test_a_typed_name_reaches_only_the_code_that_the_student_copies():
    replies = [(*ReplyTask().get_seeded_pair(0, n), 1.0) for n in range(12)]
    log = make_answer_events(simulate_ratings(8, Random(0)))
    log += make_answer_events(replies, stream="chat")
    settings = {"id": "a", "origin": "https://school.example"}
    class_code, ending = "rate.history.class_code", "story.chatbot.ending"
    anonymous, named = (
        request_sections([class_code, ending], log, settings, {"pupil-name": name})
        for name in (" ", " Zoë  李 ")
    )
    assert anonymous["views"][class_code]["code"].startswith("R2-")
    for view in named["views"].values():
        assert decode_code(ENVIRONMENT, view["code"]).name == "Zoë 李"
    assert named["views"][ending]["link"] == anonymous["views"][ending]["link"]
    assert named["effects"] == anonymous["effects"]


def test_prepared_answers_lose_the_name():
    named = replace_name(A, "Ms Okafor")
    context = {"here": "https://a.example/"}
    links = get_view("teach.builder", controls={"answers": named}, client_context=context)["links"]
    assert A in links["link"]
    assert "R3-" not in json.dumps(links)
    assert parse_config(f'answers = "{named}"', read_config(None))["answers"] == A


@pytest.mark.parametrize(("check", "has_code"), [("on", True), ("off", False)])
def test_hiding_the_share_panel_keeps_a_code_that_holds_the_assessment(check, has_code):
    log = make_answer_events(simulate_ratings(8, Random(0)))
    ending = get_view("story.chatbot.ending", log, {"id": "a", "hide": "share", "check": check})
    assert bool(ending["code"]) == has_code


@pytest.mark.parametrize("delimiter", "\t,;")
@pytest.mark.parametrize(
    ("headings", "cells", "expected"),
    [
        (["Name"], ["Okafor, Amara"], "Okafor, Amara"),
        (["First name", "Last name"], ["Amara", "Okafor"], "Amara Okafor"),
        (["Name", "Surname"], ["Amara", "Okafor"], "Amara Okafor"),
        (["Student", "First name", "Surname"], ["1042", "Amara", "Okafor"], "Amara Okafor"),
        (["Name", "What is your name?"], ["", "Amara"], "Amara"),
        (["Nom", "Prénom"], ["Roy", "Zoé"], "Roy Zoé"),
        (["姓名"], ["李雷"], "李雷"),
    ],
)
def test_a_table_gives_names_and_its_other_columns_are_dropped(
    delimiter, headings, cells, expected
):
    header = ["Email", "Code", *headings, "Comment"]
    row = ["a@school.example", A, *cells, "private\nremark"]
    drafts = paste_text(f"hello\n{format_text([header, row], delimiter)}{B} thanks", {})
    assert drafts["codes"] == f"hello\n{A}\n{B} thanks"
    assert "private" not in str(drafts)
    assert get_rows(drafts) == build_expected((expected, A), ("", B))


def test_ambiguous_rows_do_not_assign_scores_to_one_student():
    drafts = paste_text(f"Name,Code\nAna,{A}\nBen,{A}\nLi,Lei,{B}\nDev,{C} {D}")
    assert get_rows(drafts) == build_expected(("Ana / Ben", A), ("", B), ("", C), ("", D))


def test_names_stay_with_a_student_whose_later_code_is_pasted():
    later_a, later_b = build_code(0, 9), build_code(1, 9)
    drafts = paste_text(f"Name\tCode\nAna\t{A}\nBen\t{replace_name(B, 'xX_b_Xx')}\n\t{C}")
    rows = get_view("classroom.assessment.gradebook", controls=drafts)["rows"]
    assert [row["name"] for row in rows] == ["Ana", "Ben", ""]
    drafts[rows[1]["control"]] = "=Ben King"
    drafts = paste_text(f"{later_b}\n{later_a}", drafts)
    assert get_rows(drafts) == build_expected(("=Ben King", later_b), ("Ana", later_a))
    lines = get_view("classroom.assessment.gradebook", controls=drafts)["csv"].splitlines()
    assert [row["name"] for row in csv.DictReader(lines)] == ["'=Ben King", "Ana"]
    assert all(name == "codes" or name.startswith("class-") for name in drafts)  # not in work links


def get_warnings(drafts):
    view = get_view("classroom.code_input", controls=drafts)
    return view["warnings"] + view["collapsedWarnings"]


@pytest.mark.parametrize("source", ["pasted", "file"])
def test_table_name_survives_code_correction(source):
    table = f"Name,Email,Code\nAna,a@b.example,{A}\nThomas B,t@b.example,{B[:-2]}"
    file_context = make_file_context("class.csv", table.encode())
    drafts = paste_text(table) if source == "pasted" else store_input(file_context)
    assert "Line 2 (“Thomas B: R2-" in get_warnings(drafts)[0]
    for code in ("", B[:-1], B):
        drafts = paste_text(f"{A}\nThomas B: {code}\nChat Name: {C}", drafts)
    drafts = paste_text(f"{drafts['codes']}\nThomas B: {D}", drafts)
    assert get_rows(drafts) == build_expected(("Ana", A), ("Thomas B", B), ("", C), ("", D))


def test_warnings_name_the_student_or_quote_the_line():
    drafts = paste_text(
        f"Name\tCode\nAna\t{A}\nDev Shah\t\n\nok {A}\nhi {B}\n{replace_name(B, 'Bo')}"
    )
    unused, named, quoted = get_warnings(drafts)
    assert unused == "1 line had no code: 2 (“Dev Shah”)."
    assert "Line 4 (Ana)" in named
    assert "line 1 (Ana)" in named
    assert "5 (“hi R2-" in quoted
    assert "6 (Bo)" in quoted


def test_warnings_beyond_the_limit_are_counted():
    view = get_view("classroom.code_input", controls={"codes": f"{A}\n" * 8})
    assert (len(view["warnings"]), len(view["collapsedWarnings"])) == (5, 2)
    assert view["collapsedSummary"] == "2 more warnings"


@pytest.mark.parametrize(("code_count", "expected"), [(1, "separate class"), (2, "paste its link")])
def test_a_link_is_advised_only_if_it_would_change_the_room(code_count, expected):
    environment = get_environment(make_room(8))
    codes = [encode_code(environment, 0, str(index), []) for index in range(code_count)]
    assert expected in get_warnings({"codes": "\n".join([A, *codes])})[0]


def test_email_addresses_are_removed_from_any_text():
    drafts = paste_text(f"ana@school.example\t{A}\n{B}-ben@school.example")
    assert "school" not in str(drafts)
    assert get_rows(drafts) == build_expected(("", A), ("", B))


def test_codes_from_a_custom_room_open_at_an_address_without_it():
    environment = get_environment(make_room(8))
    code = encode_code(environment, 0, "x", [(*environment.get_seeded_pair(0, 0), 1.0)])
    drafts = store_input({"pastedText": code}, settings={"room": format_room(environment.room)})
    assert get_view("classroom.robot", controls=drafts)["room"] == list(environment.room)


LONG_CODE = build_code(4, 600)
REPORT_ROWS = [
    build_row("Ana Ruiz", 1, A),
    build_row("Ana Ruiz", 10, B),
    build_row("Ana Ruiz", 11, ""),
    build_row("Ana Ruiz", 2, build_code(5)),
    build_row("Dev Shah", None, ""),
    build_row("李雷", 1, C, "one@school.example"),
    build_row("李雷", 1, D, "two@school.example"),
    build_row("Zoë O’Neil", 1, LONG_CODE),
]
REPORT_STUDENTS = build_expected(
    ("Ana Ruiz", B), ("李雷", C), ("李雷", D), ("Zoë O’Neil", LONG_CODE)
)
FINNISH_HEADER = [
    *("Nimi", "Sähköposti", "Yritys", "Aloitettu", "Viimeksi", "Pisteet", "You Are the Rater"),
    *(f"Vastaus {index}" for index in range(12)),
]


@pytest.mark.parametrize("header", [HEADER, FINNISH_HEADER], ids=["en", "fi"])
@pytest.mark.parametrize("source", ["pasted", "txt", "xlsx", "no identity fields"])
def test_a_moodle_report_gives_each_student_with_the_latest_code(header, source):
    assert len(LONG_CODE) > 250
    rows = [header, *REPORT_ROWS]
    context = {
        "pasted": lambda: {"pastedText": format_text(rows)},
        "txt": lambda: make_file_context("report.txt", format_text(rows).encode()),
        "xlsx": lambda: make_file_context("report.xlsx", format_workbook(rows)),
        "no identity fields": lambda: {"pastedText": format_text([r[:1] + r[2:] for r in rows])},
    }[source]()
    drafts = store_input(context)
    assert get_rows(drafts) == REPORT_STUDENTS
    assert not any(unused in str(drafts) for unused in ("school", "January", "80/100"))


def test_a_later_report_updates_the_list():
    drafts = paste_text(format_text([HEADER, *REPORT_ROWS[:1], *REPORT_ROWS[4:]]))
    report = make_file_context("report.txt", format_text([HEADER, *REPORT_ROWS]).encode())
    drafts = store_input(report, drafts)
    assert get_rows(drafts) == REPORT_STUDENTS
    assert store_input(report, drafts) == drafts


@pytest.mark.parametrize(
    ("context", "expected"),
    [
        (make_file_context("report.ods", b"PK\3\4"), "Excel or text format"),
        (make_file_context("report.xlsx", b"PK\3\4"), "not a readable"),
        (make_file_context("grades.txt", b"Name\tScore\nAna\t80\n"), "no class codes"),
        (make_file_context("big.txt", b"") | {"fileSize": "5000001"}, "limit of 5 MB"),
    ],
)
def test_a_rejected_file_is_explained_and_changes_nothing(context, expected):
    view = get_view("classroom.code_input", controls={"codes": A}, client_context=context)
    assert expected in view["error"]
    assert view["update"]["drafts"] == {"codes": A}


FRAGMENTS = [A, replace_name(B, "Bo"), C[:-2], "Name", "Surname", "Ana", "a@b.example"]
FRAGMENTS += '\t,;|"\r\n\0~ '


@given(st.lists(st.sampled_from(FRAGMENTS), max_size=25).map(" ".join))
def test_filtering_any_text_keeps_its_students(text):
    before, after = get_rows({"codes": text}), get_rows(paste_text(text))
    assert sorted(after) == sorted(before)
