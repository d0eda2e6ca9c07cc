"""The rate page in a browser."""

import pytest
from playwright.sync_api import expect
from support import reference_solutions as naive
from support.page_actions import (
    answer_pair,
    click_buttons,
    dispatch_clicks,
    expect_count,
    open_panels,
    prefer_lower_total,
    read_features,
    read_value,
    read_weights,
    wait_until_idle,
)
from support.samples import LESSON, TABLE, compute_cosine, make_room

from rater import TRUE_TASTE, next_pair
from rater.state.room_format import format_room

SEQUENCE = [tuple(LESSON.features[i] for i in LESSON.question(0, n)) for n in range(100)]


def compute_expected_weights(comparisons):
    return pytest.approx(naive.train_reward_model(comparisons), abs=1e-9)


def test_simulated_answers_reproduce_the_lesson_weights(open_page, context, host):
    page = open_page()
    assert page.get_by_test_id("robot-pick").get_attribute("data-features") is None
    ten = ["simulate-10"]
    for clicks, count in ((ten, 10), (ten, 20), (ten * 3, 50), (["simulate-all"], 150)):
        click_buttons(page, *clicks)
        expect_count(page, count)
        assert tuple(round(weight, 4) for weight in read_weights(page)) == TABLE[count]
        assert read_features(page, "robot-pick") == (11, 8, 1)
    assert read_value(page, "agreement") == 0.84
    expect(page.get_by_text("Their true taste scores")).to_contain_text("84%")
    open_panels(page, "ranked")
    labels = page.locator("#ranked li .room").evaluate_all("rooms => rooms.map(r => r.ariaLabel)")
    assert len(set(labels)) == 24
    assert all(url.startswith(host.url) for url in context.urls)
    assert not [
        name for name in host.requests if "plot" in name or "editor" in name or "policy" in name
    ]


def test_preferring_turns_selects_a_route_with_many_turns(open_page):
    page = open_page()
    for _ in range(25):
        answer_pair(page, lambda a, b: 0.5 if a[2] == b[2] else int(a[2] > b[2]))
    assert read_weights(page)[2] > 1
    assert read_features(page, "robot-pick")[2] >= 5


def test_early_and_fast_clicks_each_count_once(open_page, host):
    host.gate.clear()
    page = open_page(ready=False)
    comparisons = [answer_pair(page, prefer_lower_total) for _ in range(30)]
    expect(page.locator("html")).to_have_attribute("data-state", "loading")
    expect(page.locator(".loading-indicator")).to_contain_text("Answers kept: 30")
    assert 0 < page.locator(".loading-indicator progress").evaluate("bar => bar.value") < 1
    host.gate.set()
    expect_count(page, 30)
    assert read_weights(page) == compute_expected_weights(comparisons)
    for n in range(30):
        dispatch_clicks(page, "choose-a" if n % 3 else "choose-b")
    # Click 30 more times synchronously, so that no worker response arrives in between.
    page.evaluate(
        "for (let n = 0; n < 30; n++) document.querySelector('[data-testid=choose-b]').click()"
    )
    assert [(a, b) for a, b, _ in comparisons] == SEQUENCE[:30]
    comparisons += [(*SEQUENCE[30 + n], int(n < 30 and n % 3 > 0)) for n in range(60)]
    expect_count(page, 90)
    assert read_weights(page) == compute_expected_weights(comparisons)


def test_keyboard_input_works_and_ignores_key_repeat(open_page):
    page = open_page()
    while page.evaluate("document.activeElement.dataset.testid") != "choose-a":
        page.keyboard.press("Tab")
    for key in ("ArrowRight", "Enter"):
        for _ in range(6):
            page.keyboard.down(key)
        page.keyboard.up(key)
    for key in ("ArrowLeft", "Tab", "Space", "Tab", "Enter"):
        page.keyboard.press(key)
    expect_count(page, 5)
    assert read_weights(page) == compute_expected_weights(
        [(*pair, c) for pair, c in zip(SEQUENCE, (0, 1, 1, 0, 0.5), strict=False)]
    )
    expect(page.get_by_test_id("choose-tie")).to_be_focused()


def test_skip_undo_reset_and_history(open_page):
    page = open_page()
    comparisons = [answer_pair(page, prefer_lower_total) for _ in range(3)]
    click_buttons(page, "skip", "choose-a", "undo")
    expect_count(wait_until_idle(page), 3)
    assert read_features(page, "choose-a") == SEQUENCE[4][0]
    click_buttons(page, "simulate-10", "undo")
    expect_count(wait_until_idle(page), 3)
    click_buttons(page, "undo")  # refers to the learner's list again, so it cancels the skip
    assert read_features(wait_until_idle(page), "choose-a") == SEQUENCE[3][0]
    click_buttons(page, "simulate-all", "reset", "undo")
    expect_count(wait_until_idle(page), 150)
    page.get_by_role("button", name="Back to my answers").click()
    click_buttons(page, "reset")
    assert read_weights(page) == [0, 0, 0]
    click_buttons(page, "undo")
    assert read_weights(page) == compute_expected_weights(comparisons)
    open_panels(page, "history", "export")
    page.get_by_role("button", name="Flip answer 1").click()
    wait_until_idle(page).get_by_role("button", name="Remove answer 2").click()
    assert read_weights(page) == compute_expected_weights(
        [(*comparisons[0][:2], 1 - comparisons[0][2]), comparisons[2]]
    )
    with page.expect_download() as download:
        page.get_by_role("button", name="Download answers.csv").click()
    assert len(download.value.path().read_text(encoding="utf-8-sig").splitlines()) == 3


def test_adaptive_selection_shows_its_reason(open_page):
    page = open_page()
    page.get_by_test_id("robot-chooses").check()
    expect(page.get_by_test_id("why")).to_contain_text("I ask because")
    comparisons = [answer_pair(page, prefer_lower_total) for _ in range(6)]
    assert set(comparisons[0][:2]) == {LESSON.features[i] for i in next_pair(LESSON.features, [])}
    assert read_weights(page) == compute_expected_weights(comparisons)


def test_experiments_require_a_prediction_and_preserve_answers(open_page):
    page = open_page()
    comparisons = [answer_pair(page, prefer_lower_total) for _ in range(4)]
    expected_texts = {
        "invent": "of your 4 clicks",
        "ten": "+0.96",
        "equal": "no evidence yet",
        "taste": "off by",
        "curve": "noise ceiling",
    }
    for name, text in expected_texts.items():
        panel = open_panels(page, name).locator(f"#{name}")
        expect(panel.locator(".finding")).to_be_hidden()
        panel.get_by_role("radio").first.check()
        expect(panel).to_contain_text(text)
        assert page.locator("details[name=experiment][open]").count() == 1
    expect(page.locator("#curve .plot > svg")).to_have_count(2)
    open_panels(page, "counting")
    for name, count in {"length": 11, "near_wall": 7, "turns": 1}.items():
        page.fill(f"[name=count-{name}]", str(count))
    page.get_by_role("button", name="Check my counts").click()
    expect(page.locator("#counting")).to_contain_text("Look again at the wall brushes.")
    assert read_weights(page) == compute_expected_weights(comparisons)


def test_query_parameters_configure_the_page(open_page):
    page = open_page(
        f"?room={format_room(make_room())}&questions=2&hide=history,quiz&theme=dark&seed=5"
    )
    assert page.locator("#history").is_hidden()
    assert page.evaluate("getComputedStyle(document.body).colorScheme") == "dark"
    click_buttons(page, "choose-a", "choose-b")
    expect(page.get_by_test_id("finished")).to_be_visible()
    click_buttons(page, "simulate-all")
    assert compute_cosine(read_weights(page), TRUE_TASTE) > 0.95
    page.get_by_label("Keep answering").click()
    click_buttons(page, "choose-a")
    expect_count(page, 3)


def test_invalid_query_parameter_is_reported_as_plain_text(open_page):
    page = open_page("?theme=<img src=x onerror=alert(1)>", ready=False)
    expect(page.locator("html")).to_have_attribute("data-state", "failed")
    expect(page.get_by_test_id("failure")).to_contain_text(
        "“theme” is “<img src=x onerror=alert(1)>”"
    )


def test_layout_fits_the_viewport_and_does_not_shift(open_page):
    page = open_page()

    def read_boxes(*ids):
        return [wait_until_idle(page).get_by_test_id(testid).bounding_box() for testid in ids]

    ids = ("choose-a", "choose-b", "robot-pick", "weight-turns", "skip")
    for size in ({"width": 1366, "height": 650}, {"width": 360, "height": 740}):
        page.set_viewport_size(size)
        dispatch_clicks(page, "reset")
        before = read_boxes(*ids)
        assert all(box["y"] + box["height"] <= size["height"] for box in before)
        for _ in range(12):
            dispatch_clicks(page, "choose-a")
            page.wait_for_function("!document.querySelector('.choice').getAnimations().length")
            assert read_boxes(*ids) == before
