"""Saving the log in local storage, and recovery from storage and worker errors."""

import pytest
from playwright.sync_api import expect
from support import reference_solutions as naive
from support.page_actions import (
    answer_pair,
    clear_caches,
    click_buttons,
    dispatch_clicks,
    expect_count,
    navigate_to,
    open_panels,
    prefer_lower_total,
    read_features,
    read_value,
    read_weights,
    store_events,
    wait_until_idle,
)
from support.sections import make_event

EVENT_KEY_COUNT = "Object.keys(localStorage).filter(key => key.split(':').length > 2).length"


def test_a_click_just_after_a_reload_answers_the_correct_pair(open_page, host, context):
    page = open_page()
    comparisons = [answer_pair(page, prefer_lower_total) for _ in range(5)]
    click_buttons(page, "skip", "choose-a", "undo")
    expected_pair = (
        read_features(wait_until_idle(page), "choose-a"),
        read_features(page, "choose-b"),
    )
    clear_caches(page)
    host.gate.clear()
    page.reload()
    comparisons.append(answer_pair(page, prefer_lower_total))
    assert page.get_attribute("html", "data-state") == "loading"
    host.gate.set()
    assert comparisons[-1][:2] == expected_pair
    assert read_weights(page) == pytest.approx(naive.train_reward_model(comparisons))


def test_two_tabs_keep_each_others_answers(open_page):
    tabs = open_page(), open_page()
    for tab in tabs:  # both tabs click concurrently
        tab.evaluate(
            "for (let n = 0; n < 10; n++) setTimeout(() => "
            "document.querySelector('.choice').click(), 300 + n * 5)"
        )
    for tab in tabs:
        expect_count(tab, 20)
    assert read_weights(tabs[0]) == read_weights(tabs[1]) == read_weights(open_page())
    assert (
        read_value(open_page("?id=other"), "answer-count")
        == read_value(open_page("?room=hall"), "answer-count")
        == 0
    )


STORAGE_FAULTS = {
    "blocked": "Object.defineProperty(window, 'localStorage', {get() { throw new DOMException('', "
    "'SecurityError') }})",
    "full": "for (let n = 0, size = 1 << 20; size; n++) try { localStorage[n] = 'x'.repeat(size) } "
    "catch { size >>= 1 }",
    "cannot be read": "localStorage['rater:rate:lesson::x'] = '{broken'",
}


@pytest.mark.parametrize("message", STORAGE_FAULTS)
def test_a_storage_error_shows_a_notice_and_rating_continues(open_page, context, message):
    context.add_init_script(f"if (location.host) {{ {STORAGE_FAULTS[message]} }}")
    page = open_page()
    click_buttons(page, "choose-a", "choose-b")
    expect_count(page, 2)
    expect(page.get_by_test_id("not-saving")).to_contain_text("not saving")
    expect(page.get_by_test_id("not-saving").get_by_text(message)).to_be_visible()


def test_unreadable_events_stay_stored_until_discarded(open_page):
    page = open_page()
    click_buttons(page, "choose-a")
    store_events(
        page, [make_event("routes", "answer", a="NNN"), {**make_event("routes", "answer"), "v": 3}]
    )
    page.reload()
    click_buttons(page, "choose-b")
    expect_count(page, 2)
    assert page.evaluate(EVENT_KEY_COUNT) == 3
    page.get_by_role("button", name="Discard that part").click()
    page.reload()
    assert read_value(page, "answer-count") == page.evaluate(EVENT_KEY_COUNT) == 2
    expect(page.get_by_test_id("not-saving")).to_be_hidden()


def test_a_dead_worker_is_restarted_with_the_answers_kept(open_page):
    page = open_page()
    comparisons = [answer_pair(page, prefer_lower_total) for _ in range(3)]
    wait_until_idle(page).workers[0].evaluate("setTimeout(close)")
    page.wait_for_timeout(200)
    comparisons += [answer_pair(page, prefer_lower_total) for _ in range(2)]
    expect_count(page, 5)
    assert read_weights(page) == pytest.approx(naive.train_reward_model(comparisons))


def test_an_oversized_draft_does_not_block_later_writes(open_page):
    page = open_panels(open_page("own.html"), "table")
    notice = page.get_by_test_id("not-saving")
    paste_text = """(field, length) => {
        field.value = "x".repeat(length);
        field.dispatchEvent(new Event("input", {bubbles: true}));
        field.value = "";  // laying out megabytes of text is slow
    }"""
    page.get_by_test_id("table").fill("Pizza\nPasta")
    # The second length fits the quota, but would leave no space for answers.
    for length in (5_600_000, 5_242_000 - page.evaluate("JSON.stringify(localStorage).length")):
        page.get_by_test_id("table").evaluate(paste_text, length)
        expect(notice.get_by_text("too long to save")).to_be_visible()
    dispatch_clicks(navigate_to(page, "Rate"), *["choose-a"] * 8)
    expect(wait_until_idle(page).get_by_text("Everything else is saved")).to_be_visible()
    expect(notice.get_by_text("not saving")).to_be_hidden()
    page.reload()
    assert read_value(page, "answer-count") == 8
    expect(notice).to_be_hidden()
    expect(navigate_to(page, "Your data").get_by_test_id("table")).to_have_value("Pizza\nPasta")
