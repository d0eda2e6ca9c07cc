import io
import re
from urllib.parse import parse_qs, urlsplit
from zipfile import ZipFile

import pytest
from e2e.test_scorm import LMS
from playwright.sync_api import expect
from support.page_actions import (
    click_buttons,
    dispatch_clicks,
    expect_count,
    navigate_to,
    open_panels,
    read_features,
    read_value,
    read_weights,
    wait_until_idle,
)

from rater.pages.common.route_environment import get_environment
from rater.pages.teach.form import LESSON_ROOM, LESSON_SEED
from rater.site import formats
from rater.site.config import read_config
from rater.site.toolchain import fetch_npm_package

PRINTED_PAGE_COUNTS = {
    "short": {"plan": 1, "worksheet": 1, "key": 1, "paper": 5},
    "full": {"plan": 1, "worksheet": 2, "key": 1},
    "lab": {"plan": 1, "worksheet": 2, "key": 1},
}


def read_output(page, name):
    return wait_until_idle(page).locator(f"[data-output='links.{name}']").input_value()


def download_lesson(page, kind, path):
    with wait_until_idle(page).expect_download() as download:
        click_buttons(page, f"download-{kind}")
    download.value.save_as(path)
    return path


def expect_ready_lesson(page):
    """Assert that `page` opens on the pre-test, with the ready lessons' room and seed."""
    expect(wait_until_idle(page).get_by_text("Question 1 of 5")).to_be_visible()
    page.locator("a[data-page=rate]").first.dispatch_event("click")
    environment = get_environment(LESSON_ROOM)
    expect(page.locator("#borrow")).to_be_attached()
    pair = [read_features(wait_until_idle(page), f"choose-{side}") for side in "ab"]
    assert pair == list(map(environment.get_features, environment.get_seeded_pair(LESSON_SEED, 0)))


def test_lesson_link_is_stable_and_each_class_has_its_own_list(open_page, host):
    page = open_page("teach.html")
    click_buttons(page, "lesson-full")
    expect(page.get_by_test_id("show-qr").locator("img")).to_be_visible()
    expect(page.get_by_test_id("minutes").last).to_have_text("45–50")
    link = read_output(page, "link")
    assert link.startswith(f"{host.url}story.html?room=hall&seed=877&check=on&id=")
    page.evaluate("localStorage.clear()")  # simulates another computer
    page.reload()
    click_buttons(page, "lesson-full")
    assert read_output(page, "link") == link

    open_panels(page, "advanced").fill("[name=address]", "https://school.example/rater")
    link = read_output(page, "link")
    page.reload()
    assert (read_output(page, "link"), link[:29]) == (link, "https://school.example/rater/")
    expect(page.locator("[name=address]")).to_have_value("https://school.example/rater")
    click_buttons(page, "to-class")
    expect(page.get_by_test_id("codes")).to_have_value("")
    assert read_output(navigate_to(page, "Teach"), "link") == link
    for name, expected_codes in (("9B", ""), ("9C", ""), ("9b", "codes of 9B")):
        page.fill("[name=class-name]", name)
        click_buttons(page, "to-class")
        expect(page.locator("h1")).to_have_text(f"Your class {name}")
        expect(page.get_by_test_id("codes")).to_have_value(expected_codes)
        page.get_by_test_id("codes").fill(f"codes of {name}")
        if expected_codes:
            wait_until_idle(page).get_by_role("button", name="9c").click()
            expect(page.get_by_test_id("codes")).to_have_value("codes of 9C")
        navigate_to(wait_until_idle(page), "Teach")

    expect(wait_until_idle(page).locator("[name=questions]")).to_be_hidden()
    page.select_option("[name=page]", "index.html")
    page.locator("[name=questions]").press_sequentially("15e")
    expect(page.get_by_test_id("mistake")).to_contain_text("15e")
    expect(page.locator("[data-output='links.link']")).to_be_hidden()


def test_custom_room_reaches_the_link_and_the_class_page(open_page, host):
    page = open_panels(open_page("teach.html"), "drawing")
    page.fill("[name=questions]", "3")
    page.get_by_role("button", name="An empty room").click()

    def get_cell(x, y):
        return page.locator(f"[data-square='{x},{y}']")

    expect(get_cell(8, 6)).to_have_text("B")
    for label in ("Narrower", "Shorter"):
        page.get_by_role("button", name=label).click()
    expect(get_cell(7, 5)).to_have_text("B")
    get_cell(4, 1).hover()
    page.mouse.down()
    get_cell(4, 2).hover()
    page.mouse.up()
    get_cell(4, 3).tap()
    get_cell(4, 3).focus()
    for key in ["ArrowDown", "Space"] * 2:
        page.keyboard.press(key)
    expect(page.get_by_test_id("mistake")).to_contain_text("cannot reach the bin")
    page.keyboard.press("Space")
    link = read_output(page, "link")
    assert "xR..x...x-x...x...x-x...x...x" in link

    click_buttons(page, "show-qr")
    expect(page.locator("#qr img")).to_be_visible()
    page.keyboard.press("Escape")
    student = open_page(link.removeprefix(host.url))
    click_buttons(student, "choose-a", "choose-b", "choose-a")
    code = wait_until_idle(student).get_by_test_id("finished").locator("textarea").input_value()

    click_buttons(page, "to-class")
    page.get_by_test_id("codes").press("Control+End")
    page.keyboard.insert_text(f"<b>7b</b>: {code}")
    expect(page.get_by_test_id("pupil-count")).to_have_attribute("data-value", "1")
    assert read_weights(page) == pytest.approx(read_weights(student))

    click_buttons(navigate_to(page, "Teach"), "lesson-short")
    page.get_by_role("button", name="The room that I drew").click()
    assert "xR..x...x-x...x...x-x...x...x" in read_output(page, "link")


def test_the_preview_stores_nothing_and_adds_to_the_prepared_answers(open_page):
    page = open_panels(open_page("teach.html"), "advanced")
    preview = page.frame_locator("iframe")
    merge_button = page.get_by_role("button", name="Use my answers from the preview")
    for count in (1, 2):
        click_buttons(wait_until_idle(preview), "choose-a")
        expect_count(preview, count)
        merge_button.click()
        expect(preview.get_by_test_id("answer-count")).to_contain_text(f"({count} prepared)")
    assert '"answer"' not in page.evaluate("Object.values(localStorage).join()")
    assert parse_qs(urlsplit(read_output(page, "link")).query)["answers"]


def test_the_snippet_fits_its_height_and_works_without_its_script(open_page, serve, context):
    page = open_page("teach.html")
    page.locator("#customise > summary").click()
    snippet = read_output(open_panels(page, "embed"), "snippet")
    stripped = re.sub("(?s)<script.*</script>", "", snippet)
    embedder = serve({"index.html": f"<link rel=icon href=data:,>{snippet}".encode()})
    embedder.files["plain.html"] = f"<link rel=icon href=data:,>{stripped}".encode()
    page.goto(embedder.url)
    for _ in range(2):
        height = wait_until_idle(page.frames[1]).locator("#page").evaluate("e => e.offsetHeight")
        page.wait_for_function(f"Math.abs(document.querySelector('iframe').height - {height}) < 2")
        assert height > 1000
        page.frames[1].evaluate("document.querySelector('#inside').open = true")
    page.goto(embedder.url + "plain.html")
    click_buttons(page.frames[1], "choose-a")
    assert read_value(page.frames[1], "answer-count") == 1
    expect(page.locator("iframe")).to_have_attribute("height", "720")


def test_each_handout_prints_alone_with_the_expected_page_count(open_page):
    page = open_page("teach.html")
    page.evaluate("print = () => {}; 0")
    click_buttons(page, "lesson-short")
    open_panels(wait_until_idle(page), "handout-worksheet", "handout-key", "handout-paper")
    for lesson, handouts in PRINTED_PAGE_COUNTS.items():
        click_buttons(page, f"lesson-{lesson}")
        for handout, page_count in handouts.items():
            for size in ("A4", "Letter"):
                dispatch_clicks(wait_until_idle(page), f"print-{handout}")
                pages = re.findall(rb"/Type /Page\b", page.pdf(format=size))
                assert len(pages) == page_count, (lesson, handout, size)


def test_downloaded_file_runs_from_disk_and_can_generate_another(open_page, context, tmp_path):
    page = open_page("teach.html")
    click_buttons(page, "lesson-short")
    file = download_lesson(page, "single", tmp_path / "first.html")
    context.urls.clear()
    page.goto(file.as_uri())
    expect_ready_lesson(page)
    click_buttons(navigate_to(page, "Teach"), "lesson-lab")
    expect(page.get_by_test_id("no-host")).to_be_visible()
    expect(page.get_by_test_id("show-qr")).to_be_hidden()
    expect(page.get_by_test_id("plan")).to_contain_text("RLHF from the inside")
    open_panels(page, "customise").select_option("[name=page]", "chat.html")
    second_file = download_lesson(page, "single", tmp_path / "second.html")
    click_buttons(page, "to-class", "simulated-class")
    assert read_value(page, "pupil-count") > 20
    page.goto(second_file.as_uri())
    expect(wait_until_idle(page).locator("h1")).to_have_text("Which reply is better?")
    assert context.urls == []


def test_downloaded_package_matches_the_build_and_runs_in_an_lms(open_page, host, serve, tmp_path):
    page = open_page("teach.html")
    click_buttons(page, "lesson-full")
    early_requests = " ".join(host.requests)
    style = host.find_asset("style")
    original, host.files[style] = host.files[style], b"Blocked by your school"
    click_buttons(wait_until_idle(page), "download-scorm")
    expect(page.get_by_role("status").get_by_text("did not arrive whole")).to_be_visible()
    host.files[style] = original
    package = download_lesson(page, "scorm", tmp_path / "package.zip")
    for lazy_asset in ("shells", "downloads"):
        assert lazy_asset not in early_requests
        assert lazy_asset in " ".join(host.requests)
    built = formats.build_scorm_package(formats.BuildConfig(read_config(None)))["rater-scorm.zip"]
    files, expected = (
        {name: archive.read(name) for name in archive.namelist()}
        for archive in (ZipFile(package), ZipFile(io.BytesIO(built)))
    )
    assert files | {"index.html": b""} == expected | {"index.html": b""}
    assert package.stat().st_size < 8_000_000
    page_names = re.findall(rb'data-name="(story|teach|classroom)"', files["index.html"])
    assert set(page_names) == {b"story"}
    player = (fetch_npm_package("scorm-again") / "dist/scorm12.min.js").read_bytes()
    page.goto(serve(files | {"lms.html": LMS, "lms.js": player}).url + "lms.html")
    expect_ready_lesson(page.frames[1])
    page.wait_for_function("API.cmi.core.lesson_status == 'incomplete'")
