"""Browser tests of the chat page."""

import json

import pytest
from playwright.sync_api import expect
from support.page_actions import (
    click_buttons,
    dispatch_clicks,
    expect_count,
    open_panels,
    read_value,
    wait_until_idle,
)

from rater.core.chatbot.bot import learn
from rater.core.chatbot.phrases import MAX_PHRASES, find_false_phrases
from rater.core.chatbot.simulated_raters import Taste, true_reward
from rater.core.chatbot.task import parse_reply_id, seeded_pair
from rater.pages.common.chat_phrases import PROMPT_TEXTS, reply_text

PHONE_VIEWPORT = {"width": 360, "height": 640}


def answer_reply_pair(page, testid_prefix, preferences):
    """Choose the reply with the higher true reward, and return the rating."""
    page.locator(f"[data-testid={testid_prefix}-a]:not([aria-disabled])").wait_for()
    buttons = [page.get_by_test_id(f"{testid_prefix}-{side}") for side in "ab"]
    a, b = (parse_reply_id(button.get_attribute("data-reply")) for button in buttons)
    expect(buttons[1]).to_contain_text(str(reply_text(b)))
    chose_a = true_reward(preferences, a) >= true_reward(preferences, b)
    dispatch_clicks(page, f"{testid_prefix}-a" if chose_a else f"{testid_prefix}-b")
    return a, b, float(chose_a)


def measure_height(page, *testids):
    """Return the height of the elements' combined bounding box."""
    boxes = [wait_until_idle(page).get_by_test_id(testid).bounding_box() for testid in testids]
    return max(box["y"] + box["height"] for box in boxes) - min(box["y"] for box in boxes)


def test_training_hacking_and_repair_on_a_phone(open_page):
    page, preferences = open_page("chat.html"), Taste(praise=2.5)
    page.set_viewport_size(PHONE_VIEWPORT)
    ratings = []
    for _ in range(12):
        expect(page.get_by_test_id("finished")).to_be_hidden()
        ratings.append(answer_reply_pair(page, "choose", preferences))
        expect(wait_until_idle(page).get_by_test_id("weight-reason")).to_be_in_viewport(ratio=1)
    assert abs(read_value(page, "weight-praise") - learn(ratings).weights[1]) < 1e-6
    click_buttons(page, "finished")
    expect(page.get_by_test_id("after-reply")).to_be_in_viewport(ratio=1)
    expect(page.get_by_test_id("blind-a")).to_be_hidden()

    default_reward = read_value(page, "model-reward")
    page.get_by_test_id("leash").press("End")
    assert read_value(page, "model-reward") > default_reward
    expect(page.get_by_test_id("bot-reply").locator(".phrase")).to_have_count(MAX_PHRASES)
    assert measure_height(page, "bot-reply", "leash") < 500
    expect(page.get_by_test_id("character")).to_be_hidden()
    answer_reply_pair(page, "blind", preferences)
    expect(page.get_by_test_id("blind-verdict")).to_have_attribute("data-outcome", "disagrees")
    assert measure_height(page, "blind-a", "blind-verdict") < PHONE_VIEWPORT["height"]
    for _ in range(6):
        answer_reply_pair(page, "repair", preferences)
    repaired_reply = wait_until_idle(page).get_by_test_id("mended-reply").inner_text()

    page.reload()
    expect(page.get_by_test_id("mended-reply")).to_have_text(repaired_reply)
    expect(page.get_by_test_id("character")).to_have_attribute("data-kind", "flatterer")
    for testid in ("choose-a", "choose-b", "answer-count", "leash"):
        expect(page.get_by_test_id(testid)).to_have_count(1)
    open_panels(page, "chat-export")
    with page.expect_download() as download:
        page.get_by_role("button", name="Download ratings.jsonl").click()
    lines = download.value.path().read_text(encoding="utf-8").splitlines()
    assert [list(json.loads(line)) for line in lines] == [["prompt", "chosen", "rejected"]] * 18

    click_buttons(page, "reset")
    expect_count(page, 0)
    expect(page.get_by_test_id("character")).to_be_hidden()
    expect(page.get_by_test_id("choose-a")).to_be_in_viewport()


def test_pairs_are_answered_and_corrected_while_python_loads(context, open_page):
    pending_routes = []
    context.route("**/*.bin", lambda route: pending_routes.append(route))
    page = open_page("chat.html", ready=False)
    false_index = next(n for n in range(12) if any(map(find_false_phrases, seeded_pair(0, n))))
    for n in range(false_index + 1):
        assert answer_reply_pair(page, "choose", Taste())[:2] == seeded_pair(0, n)
    correction = str(PROMPT_TEXTS[seeded_pair(0, false_index)[0].prompt].correction)
    expect(page.locator(".rating .fact")).to_contain_text(correction)
    assert page.get_attribute("html", "data-state") == "loading"
    for route in pending_routes:
        route.continue_()
    context.unroute("**/*.bin")
    expect_count(page, false_index + 1)


def test_blind_test_cannot_be_answered_before_its_view_is_current(open_page):
    page = open_page("chat.html")
    dispatch_clicks(page, "choose-a")
    page.get_by_test_id("blind-a").evaluate(
        """button => new MutationObserver(() => button.offsetParent && button.click())
            .observe(button.closest(".gated-sections"), {attributes: true, subtree: true})"""
    )
    dispatch_clicks(page, "loosest")
    expect(page.get_by_test_id("blind-verdict")).to_be_visible()
    stored_events = page.evaluate("Object.values(localStorage).join()")
    assert '"on":"blind-"' not in stored_events


@pytest.mark.slow
def test_lab_link_shows_its_runs_and_preserves_the_recipients_runs(open_page):
    page = open_panels(open_page("chat.html"), "chat-lab")
    click_buttons(page, "experiment-ensemble")
    link, shared_csv = (
        wait_until_idle(page).locator(f"[data-output={x}]").input_value() for x in ("link", "csv")
    )
    expect(page.locator(".plot > svg")).to_have_count(2)
    click_buttons(page, "experiment-rounds")
    own_csv = wait_until_idle(page).locator("[data-output=csv]").input_value()
    assert own_csv != shared_csv
    page.locator("#chat-lab > summary").click()
    page.goto(link)
    expect(page.locator("[data-output=csv]")).to_have_value(shared_csv)
    expect(page.get_by_test_id("own-runs")).to_be_in_viewport()
    click_buttons(page, "own-runs")
    expect(page.locator("[data-output=csv]")).to_have_value(own_csv)
