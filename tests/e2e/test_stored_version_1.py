"""Everything that version 1 stored loads without loss."""

import pytest
from playwright.sync_api import expect
from support.page_actions import (
    click_buttons,
    navigate_to,
    open_panels,
    read_features,
    read_value,
    read_weights,
    seed_storage,
    wait_until_idle,
)
from support.samples import ENVIRONMENT, SOLUTIONS, VERSION_1

from rater.state.class_codes import decode_code

EXPECTED = VERSION_1["shown"]


@pytest.fixture(autouse=True)
def version_1_storage(context):
    seed_storage(context, VERSION_1["storage"])


def read_pair(page):
    return [list(read_features(wait_until_idle(page), f"choose-{side}")) for side in "ab"]


def test_the_rate_page_loads_version_1_events(open_page):
    page, expected = open_page(), EXPECTED["rate"]
    for _ in range(2):  # before and after migration
        assert (read_value(page, "answer-count"), read_pair(page)) == (
            expected["count"],
            expected["next"],
        )
        assert read_weights(page) == pytest.approx(expected["weights"])
        expect(page.get_by_test_id("guesses")).to_contain_text("guessed 1 of 2")
        expect(page.get_by_test_id("not-saving")).to_be_hidden()
        page.reload()
    code = open_panels(page, "sharing").locator("#sharing [data-output=code]")
    expect(code).not_to_have_value("")
    assert (
        decode_code(ENVIRONMENT, code.input_value()).ratings
        == decode_code(ENVIRONMENT, expected["code"]).ratings
    )
    click_buttons(page, "undo")
    assert read_value(page, "answer-count") == expected["count"] + 1  # the removed answer is back
    click_buttons(page, "simulate-10")
    assert read_value(page, "answer-count") == 30
    assert page.evaluate("({...localStorage})").items() >= VERSION_1["storage"].items()
    custom_room_page = open_page("?room=xxxxxx-xR...x-x.x..x-x...Bx-xxxxxx&id=7b")
    count, pair = read_value(custom_room_page, "answer-count"), read_pair(custom_room_page)
    assert {"count": count, "next": pair} == EXPECTED["drawn"]


def test_the_other_pages_load_version_1_events(open_page):
    page = open_page("compare.html")
    expect(page.get_by_test_id("felt")).to_contain_text("3 of 3 pairs")
    expect(page.get_by_test_id("felt")).to_contain_text("gave it 6, then 4")
    expect(page.locator(".ranking + .row .tag")).to_have_text(EXPECTED["compare"]["pairs"])
    expect(page.get_by_test_id("old-raters")).to_be_enabled()
    navigate_to(page, "Scores")
    assert {n: read_value(page, f"score-{n}") for n in "ABCE"} == pytest.approx(EXPECTED["scores"])
    assert read_value(page, "policy-E") > 0.25
    expect(navigate_to(page, "Class").get_by_test_id("pupil-count")).to_have_text(
        EXPECTED["class"]["counted"]
    )
    assert (
        navigate_to(page, "Teach")
        .locator("[data-output$='.link']")
        .input_value()
        .endswith(EXPECTED["teach"]["link"])
    )
    assert read_value(navigate_to(page, "Your data"), "answer-count") == EXPECTED["own"]["count"]
    expect(open_panels(page, "export").locator("#export textarea")).to_have_value(
        EXPECTED["own"]["csv"]
    )
    expect(page.get_by_test_id("loaded")).to_contain_text("Tea")
    expect(navigate_to(page, "Homework").locator("[name=code-reward]")).to_have_value(
        SOLUTIONS["reward"]
    )
    assert "half = 'done'" in page.locator("[name=code-agreement]").input_value()
    expect(page.locator(".done:visible")).to_have_count(1)
    expect(page.get_by_test_id("not-saving")).to_be_hidden()
