"""The scores page in a browser."""

from playwright.sync_api import expect
from support.page_actions import click_buttons, read_value, wait_until_idle


def test_fitting_policy_update_and_editing(open_page):
    page = open_page("scores.html")
    for expected in ((0.5, 0), (0.8775, 0.0612), (1.1777, 0.1503)):
        click_buttons(page, "fit-step")
        assert tuple(round(read_value(page, f"score-{name}"), 4) for name in "BC") == expected
    page.get_by_test_id("policy-step").press("Enter")
    probabilities = [round(read_value(page, f"policy-{name}"), 4) for name in "ABC"]
    assert probabilities == [0.2596, 0.4605, 0.2799]
    page.get_by_role("button", name="Flip B beats A").click()
    expect(page.get_by_test_id("note")).to_contain_text("tie")
    page.get_by_label("Loser", exact=True).select_option("B")
    page.get_by_role("button", name="Add a response").click()
    expect(wait_until_idle(page).get_by_label("Loser", exact=True)).to_have_value("B")
    expect(page.get_by_test_id("note")).to_contain_text("cannot be ranked")
    page.get_by_label("Loser", exact=True).select_option("D")
    page.get_by_role("button", name="Add judgment").click()
    assert read_value(page, "score-D") < 0
