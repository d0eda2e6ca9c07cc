"""The compare page in a browser."""

import pytest
from playwright.sync_api import expect
from support.page_actions import click_buttons, read_value


def test_scoring_and_rater_simulation(open_page):
    page = open_page("compare.html")
    page.get_by_test_id("mark-4").focus()
    for key in (
        ["ArrowLeft"] + ["Enter"] * 4 + ["Tab", "Enter", "ArrowLeft", "ArrowRight", "ArrowLeft"]
    ):
        page.keyboard.press(key)
    expect(page.get_by_text("you gave it 4, then 5")).to_be_visible()
    ids = ("agree-scores", "tie-scores", "agree-direct", "same-score")
    before = [read_value(page, testid) for testid in ids]
    assert before == pytest.approx([0.61, 0.32, 0.74, 0.24], abs=0.05)
    for _ in range(8):
        page.get_by_label("Rater 1's offset").press("ArrowRight")
    assert read_value(page, "agree-direct") == before[2]
    assert read_value(page, "same-score") < before[3]
    click_buttons(page, "new-raters")
    assert read_value(page, "agree-direct") != before[2]
    click_buttons(page, "old-raters")
    assert read_value(page, "agree-direct") == before[2]
    page.get_by_label("It rises").check()
    page.fill("#bias", "1")
    assert read_value(page, "weight-wordiness") > 1
