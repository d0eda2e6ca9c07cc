"""Session state across clicks, page changes, reloads and users."""

import pytest
from playwright.sync_api import expect
from support.page_actions import (
    click_buttons,
    dispatch_clicks,
    expect_count,
    navigate_to,
    open_panels,
    read_value,
    wait_until_idle,
)
from support.samples import make_room

from rater.site import formats
from rater.site.config import read_config
from rater.state.room_format import format_room


def click_twice(page, target, gesture):
    """Click click_twice at the position of `target`, even if the first click replaces it."""
    expect(target).to_be_enabled()
    target.scroll_into_view_if_needed()
    box = target.bounding_box()
    x, y = box["x"] + box["width"] / 2, box["y"] + box["height"] / 2
    if gesture == "double click":
        page.mouse.dblclick(x, y)
    else:
        page.clock.pause_at(page.evaluate("Date.now()") / 1000 + 1)  # independent of CPU load
        page.touchscreen.tap(x, y)
        page.clock.run_for(150)
        page.touchscreen.tap(x, y)
        page.clock.resume()


@pytest.mark.parametrize("gesture", ["double click", "double tap"])
def test_a_double_click_acts_once(open_page, context, gesture):
    context.clock.install()
    page = open_page()
    click_twice(page, page.get_by_test_id("choose-a"), gesture)
    assert read_value(page, "answer-count") == 1
    click_buttons(page, "choose-a", "choose-a", "choose-b")  # a script's clicks all count
    assert read_value(page, "answer-count") == 4
    click_twice(
        page, open_panels(page, "history").get_by_role("button", name="Remove answer 4"), gesture
    )
    assert read_value(page, "answer-count") == 3
    click_twice(page, page.get_by_test_id("undo"), gesture)
    assert read_value(page, "answer-count") == 4
    click_twice(page, page.get_by_test_id("simulate-10"), gesture)
    assert read_value(page, "answer-count") == 10
    click_buttons(page, "simulate-10", "simulate-10", "undo")
    assert read_value(page, "answer-count") == 20
    click_twice(page, navigate_to(page, "Compare").get_by_test_id("mark-3"), gesture)
    expect(wait_until_idle(page).locator(".scoring-intro .tag")).to_have_text("2 of 8")
    click_twice(
        page, navigate_to(page, "Scores").get_by_role("button", name="Remove B beats A"), gesture
    )
    expect(wait_until_idle(page).get_by_role("button", name="Flip")).to_have_count(2)
    click_twice(page, page.get_by_test_id("fit-step"), gesture)
    assert page.evaluate("Object.values(localStorage).join()").count('"button":"fit"') == 1
    click_twice(page, navigate_to(page, "Your data").get_by_test_id("choose-b"), gesture)
    assert read_value(page, "answer-count") == 1


def test_arrow_keys_work_without_focusing_a_card(open_page):
    page = open_page()
    page.keyboard.press("ArrowLeft")
    assert read_value(page, "answer-count") == 1
    page.get_by_role("button", name="Glossary").click()
    page.keyboard.press("ArrowLeft")  # the dialog covers the cards
    page.keyboard.press("Escape")
    page.keyboard.press("ArrowRight")
    assert read_value(page, "answer-count") == 2
    open_panels(page, "taste").locator("#taste-turns").evaluate(
        "e => e.focus({preventScroll: true})"
    )
    page.keyboard.press("ArrowRight")
    page.locator("footer span").first.click()  # the cards are out of the viewport
    page.keyboard.press("ArrowRight")
    assert read_value(page, "answer-count") == 2
    for path, expected_count in (("story.html", 3), ("chat.html", 1), ("own.html", 1)):
        page.goto(page.url.rpartition("/")[0] + "/" + path)
        wait_until_idle(page).keyboard.press("ArrowRight")
        assert read_value(page, "answer-count") == expected_count, path
    dispatch_clicks(navigate_to(page, "Compare"), *["mark-3"] * 5)
    wait_until_idle(page).keyboard.press("ArrowLeft")
    expect(page.locator(".scoring-intro .tag")).to_have_text("7 of 8")


def test_a_work_link_keeps_its_page_in_a_tab_that_has_navigated(open_page):
    page = open_page()
    dispatch_clicks(navigate_to(page, "Scores"), "fit-step")
    click_buttons(page, "carry")
    link_field = page.locator("#carry textarea")
    expect(link_field).not_to_have_value("")
    page.goto(link_field.input_value())  # only the fragment differs, so the document stays
    page.wait_for_function("!location.hash")
    expect(wait_until_idle(page).locator("h1")).to_contain_text("judgments")
    assert read_value(page, "score-B") == 0.5


@pytest.mark.slow
def test_start_fresh_separates_users_on_every_page(open_page):
    hall, page = open_page("?room=hall"), open_page()
    expect(page.get_by_test_id("start-fresh")).to_be_hidden()
    dispatch_clicks(hall, "choose-a")
    dispatch_clicks(page, "choose-a", "choose-b")
    expect(page.get_by_test_id("start-fresh")).to_be_visible()  # with no reload
    page.get_by_label("Nothing at all").check()
    click_buttons(navigate_to(page, "Compare"), "mark-3")
    click_buttons(navigate_to(page, "Scores"), "fit-step", "start-fresh")
    for _ in range(2):
        assert read_value(navigate_to(page, "Scores"), "score-B") == 0
        expect(navigate_to(page, "Compare").locator(".scoring-intro .tag")).to_have_text("1 of 8")
        expect(navigate_to(page, "Rate").get_by_label("Nothing at all")).not_to_be_checked()
        expect(page.get_by_test_id("undo")).to_be_disabled()
        page.get_by_test_id("undo").click(force=True)
        assert read_value(page, "answer-count") == 0
        expect_count(hall, 0)
        page.reload()
    dispatch_clicks(page, "choose-a")
    click_buttons(page, "earlier-work")
    page.get_by_role("button", name="Bring it back").click()
    assert read_value(page, "answer-count") == 2
    expect(page.get_by_label("Nothing at all")).to_be_checked()
    expect_count(hall, 1)
    click_buttons(page, "earlier-work")
    page.get_by_role(
        "button", name="Bring it back"
    ).click()  # and the second user's log also remains
    assert read_value(page, "answer-count") == 1


def test_back_does_not_restore_the_previous_users_input(open_page, host):
    page = open_page("class.html")
    page.get_by_test_id("codes").fill("Sam")
    page.get_by_label("Near zero").check()
    page.goto(host.url + "scores.html")
    click_buttons(page, "start-fresh")
    page.go_back()
    expect(wait_until_idle(page).get_by_test_id("codes")).to_have_value("")
    expect(page.get_by_label("Near zero")).not_to_be_checked()


def test_controls_and_panels_persist_across_a_reload(open_page):
    page = open_panels(open_page(), "taste")
    page.get_by_label("Their exact weights").check()
    page.fill("#taste-turns", "-1.5")
    page.get_by_label("Nothing at all").check()
    page.get_by_test_id("robot-chooses").check()
    expected_text = wait_until_idle(page).locator("main").inner_text()
    assert "A surprise!" in expected_text
    page.reload()
    assert wait_until_idle(page).locator("main").inner_text() == expected_text
    expect(page.get_by_test_id("robot-chooses")).to_be_checked()


def test_a_download_waits_for_an_up_to_date_view(open_page, host):
    host.gate.clear()
    page = open_page(ready=False)
    dispatch_clicks(page, "choose-a", "choose-b")
    for panel in ("sharing", "export"):
        page.locator(f"#{panel} > summary").click()
    button = page.get_by_role("button", name="Download answers.csv")
    expect(button).to_be_disabled()
    host.gate.set()
    with page.expect_download() as download:
        button.click()
    assert len(download.value.path().read_text(encoding="utf-8-sig").splitlines()) == 3


@pytest.mark.parametrize("path", ["", "compare.html"])
def test_a_custom_room_shows_a_loading_message(open_page, host, path):
    host.gate.clear()
    page = open_page(f"{path}?room={format_room(make_room(8))}", ready=False)
    expect(page.get_by_text("waking up to plan its routes")).to_be_visible()
    host.gate.set()
    expect(wait_until_idle(page).get_by_text("waking up to plan its routes")).to_be_hidden()


def test_single_files_with_different_seeds_have_separate_logs(context, tmp_path):
    page = context.new_page()
    for seed, expected in (("1", 1), ("2", 1), ("1", 2)):
        file = tmp_path / f"{seed}.html"
        config = formats.BuildConfig({**read_config(None), "seed": seed})
        file.write_bytes(formats.build_single_file(config)["rater.html"])
        page.goto(file.as_uri())
        click_buttons(page, "choose-a")
        assert read_value(page, "answer-count") == expected


def test_one_worker_serves_every_page_at_its_own_url(open_page, host):
    page = open_page("?room=hall&id=7b")
    [worker] = page.workers
    dispatch_clicks(page, "choose-a")
    page.locator("a.next-page").scroll_into_view_if_needed()
    scroll_position = page.evaluate("scrollY")
    page.locator("a.next-page").click()
    expect(wait_until_idle(page).locator("h1")).to_be_focused()
    assert page.evaluate("scrollY") == 0
    page.go_back()
    expect_count(page, 1)
    page.wait_for_function("y => Math.abs(scrollY - y) < 50", arg=scroll_position)
    for label, file in (("Policy", "policy"), ("Homework", "homework"), ("Scores", "scores")):
        navigate_to(page, label)
        assert (page.url, page.title()) == (
            f"{host.url}{file}.html?room=hall&id=7b",
            f"{label} · You Are the Rater",
        )
    assert page.workers == [worker]
    page.reload()
    expect(wait_until_idle(page).locator("h1")).to_contain_text("judgments")
    page.go_back()
    expect(page.locator("h1")).to_contain_text("robot's brain")
    page.go_forward()
    expect(page.locator("h1")).to_contain_text("judgments")


def test_a_missing_page_asset_causes_a_full_page_load(open_page, host, context):
    page = open_page()
    dispatch_clicks(page, "choose-a")
    del host.files[host.find_asset("en-scores")]
    with page.expect_event("load"):
        page.get_by_role("link", name="Scores", exact=True).click()
    assert read_value(page, "score-B") == 0
    assert read_value(navigate_to(page, "Rate"), "answer-count") == 1
    context.errors[:] = [fault for fault in context.errors if "404" not in fault]


@pytest.mark.slow
def test_a_debug_build_keeps_tracebacks(serve, context):
    context.add_init_script("""const post = Worker.prototype.postMessage;
        Worker.prototype.postMessage = function (message, transfer) {
            if (message.type == "request") message.json = "{}";
            post.call(this, message, transfer);
        }""")
    page = context.new_page()
    page.goto(serve(formats.build_site(formats.BuildConfig(read_config(None), debug=True))).url)
    expect(page.get_by_test_id("failure")).to_contain_text('parse_settings(request["settings"])')
