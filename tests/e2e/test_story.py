"""Browser tests of the story page."""

import re
from random import Random

import pytest
from playwright.sync_api import expect
from support.page_actions import (
    AXE_SCRIPT,
    clear_caches,
    click_buttons,
    dispatch_clicks,
    play_story,
    read_value,
    wait_until_idle,
)

from rater.site import formats
from rater.site.config import read_config
from rater.site.toolchain import fetch_npm_package

# Counts the visible words of a step, excluding replies and route features.
COUNT_WORDS_SCRIPT = """() => {
    const walker = document.createTreeWalker(document.querySelector(".step"), NodeFilter.SHOW_TEXT);
    const skip = ".visually-hidden, .bubble, .choice, q, textarea, .bar-value, [role=img]";
    const words = [];
    for (let node; node = walker.nextNode();)
        if (!node.parentElement.closest(skip) && node.parentElement.checkVisibility())
            words.push(...node.data.match(/[\\p{L}\\d][^\\s]*/gu) ?? []);
    return words.length;
}"""


@pytest.mark.slow
def test_each_step_is_short_fits_a_phone_and_survives_reload(open_page):
    page, rng, word_counts = open_page("story.html"), Random(4), []
    page.set_viewport_size({"width": 360, "height": 640})
    axe_source = (fetch_npm_package("axe-core") / "axe.min.js").read_text(encoding="utf-8")

    def assert_step_fits():
        step, controls = (
            wait_until_idle(page).locator(selector).bounding_box()
            for selector in (".step", ".story-controls")
        )
        assert page.evaluate("[scrollY, document.documentElement.scrollWidth]") == [0, 360]
        assert step["y"] + step["height"] <= controls["y"] + 4 <= 644 - controls["height"]

    def choose(_):
        assert_step_fits()
        return rng.choice(["choose-a", "choose-b"])

    def on_step(name):
        assert_step_fits()
        word_counts.append(page.evaluate(COUNT_WORDS_SCRIPT))
        if name in ("teach", "chase", "break", "blind", "mend", "end"):  # steps with stored input
            expected_text = page.locator(".step-container").inner_text()
            page.reload()
            assert wait_until_idle(page).locator(".step-container").inner_text() == expected_text
            page.evaluate(axe_source)
        page.emulate_media(color_scheme=rng.choice(["light", "dark"]))
        assert page.evaluate(AXE_SCRIPT) == [], name

    action_counts = play_story(page, choose, on_step)
    assert (action_counts["chase"] <= 15, action_counts["end"] <= 45) == (True, True)
    assert (max(word_counts) <= 45, sum(word_counts) <= 700) == (True, True)


def test_keyboard_navigation_and_back_button_at_1080p(open_page):
    page, headings = open_page("story.html"), []
    page.set_viewport_size({"width": 1920, "height": 1080})

    def focus_with_tab(testid):
        while page.evaluate("document.activeElement.dataset.testid") != testid:
            page.keyboard.press("Tab")

    while not wait_until_idle(page).get_by_test_id("story-end").count():
        if page.get_by_test_id("story-next").is_enabled():
            headings.append(page.locator("h1").inner_text())
            box = page.get_by_test_id("story-next").bounding_box()
            assert box["y"] + box["height"] <= 1080
            focus_with_tab("story-next")
            page.keyboard.press("Enter")
            expect(wait_until_idle(page).locator("h1")).to_be_focused()
        elif page.get_by_test_id("leash").count():
            focus_with_tab("leash")
            page.keyboard.press("ArrowRight")
        else:
            focus_with_tab("choose-a")
            page.keyboard.press("ArrowRight")
    for heading in reversed(headings):
        dispatch_clicks(page, "story-back")
        expect(page.locator("h1")).to_have_text(heading)


def test_card_download_and_shared_bot_link(open_page, browser):
    page = open_page("story.html?id=7b&seed=3")
    play_story(page)
    with page.expect_download() as download:
        click_buttons(page, "save-card")
    assert download.value.path().read_bytes()[1:4] == b"PNG"
    link, portrait_text = (
        page.locator("[data-output=link]").input_value(),
        page.locator(".portrait").inner_text(),
    )
    assert re.fullmatch(r".*/story\.html\?bot=[-\w]{15,40}", link)

    recipient = open_page("chat.html")
    dispatch_clicks(recipient, "choose-a", "choose-b")
    recipient.goto(link)
    assert wait_until_idle(recipient).locator(".portrait").inner_text() == portrait_text
    click_buttons(recipient, "story-next")
    expect(recipient.locator("h1")).to_have_text("Which route is better?")
    assert "bot=" not in recipient.url
    recipient.goto(link)
    assert wait_until_idle(recipient).locator(".portrait").inner_text() == portrait_text
    recipient.get_by_role("link", name="Go deeper").click()
    recipient.get_by_role("link", name="Chatbot", exact=True).click()
    expect(recipient.locator("h1")).to_have_text("Which reply is better?")
    assert read_value(recipient, "answer-count") == 2


def test_answers_from_the_rate_page_and_before_python_loads_are_counted(open_page, host):
    host.gate.clear()
    page = open_page("story.html", ready=False)
    dispatch_clicks(page, "choose-a", "choose-b", "choose-a")
    expect(page.get_by_text("still waking up")).to_be_visible()
    host.gate.set()
    assert read_value(page, "answer-count") == 3
    page.get_by_role("link", name="Go deeper").click()
    expect(page.get_by_text("Chatbots learn from choices like these.")).to_be_visible()
    dispatch_clicks(page, *["choose-b"] * 5)
    click_buttons(page, "to-story", "story-next")
    expect(page.locator("h1")).to_contain_text("became my reward")
    assert read_value(page, "answer-count") == 8


def test_preset_lesson_starts_before_python_loads(open_page, host):
    teacher = open_page("teach.html")
    click_buttons(teacher, "lesson-short")
    link = wait_until_idle(teacher).locator("[data-output='links.link']").input_value()
    clear_caches(teacher)
    host.gate.clear()
    page = open_page(link.removeprefix(host.url), ready=False)
    for _ in range(5):
        page.locator(".step input[type=radio]").first.check()
        click_buttons(page, "story-next")
    dispatch_clicks(page, *["choose-a"] * 8)
    assert page.get_attribute("html", "data-state") != "ready"
    host.gate.set()
    assert read_value(page, "answer-count") == 8


def test_story_in_the_single_file_build(context, tmp_path):
    path = tmp_path / "rater.html"
    path.write_bytes(
        formats.build_single_file(formats.BuildConfig(read_config(None)))["rater.html"]
    )
    page = context.new_page()
    page.goto(f"{path.as_uri()}#story")
    play_story(page, lambda _: "choose-tie")
    link = page.locator("[data-output=link]").input_value()
    page.goto(link)
    expect(wait_until_idle(page).locator("h1")).to_have_text("A friend trained this chatbot")
    assert context.urls == []


@pytest.mark.parametrize("start", ["index.html", "teach.html"])
def test_next_page_link_stays_in_its_navigation_group(open_page, start):
    page, visited_files = open_page(start), [start]
    while wait_until_idle(page).locator("a.next-page").count():
        page.locator("a.next-page").click()
        visited_files.append(page.url.rpartition("/")[2])
    is_teacher_page = [path in ("teach.html", "class.html") for path in visited_files]
    assert len(visited_files) > 1
    assert set(is_teacher_page) == {start == "teach.html"}
