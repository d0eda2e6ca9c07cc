"""Tests language selection. test_accessibility.py checks every page in every language."""

import json
import re
from random import Random
from zipfile import ZipFile

import pytest
from playwright.sync_api import expect
from support.languages import assert_fully_translated, find_untranslated_text, switch_language
from support.page_actions import (
    AXE_SCRIPT,
    click_buttons,
    dispatch_clicks,
    expect_count,
    open_all_panels,
    play_story,
    read_value,
    wait_until_idle,
)

from rater.cli import main
from rater.locales import LANGUAGES
from rater.site.toolchain import fetch_npm_package
from rater.site.translations import load_catalog

TRANSLATED_LANGUAGES = list(LANGUAGES)[1:]
# Records the site name and the heading in every animation frame in which they are visible.
RECORD_HEADINGS_SCRIPT = """self.headings = new Set(); (function record() {
    for (const text of document.querySelectorAll(".brand span, h1"))
        if (text.checkVisibility({visibilityProperty: true})) headings.add(text.textContent);
    requestAnimationFrame(record);
})()"""


def get_translation(language, message):
    return load_catalog(language)["messages"][message][0]


def set_browser_languages(context, *tags):
    context.add_init_script(
        f"Object.defineProperty(navigator, 'languages', {{value: {json.dumps(tags)}}})"
    )


@pytest.mark.parametrize("language", TRANSLATED_LANGUAGES)
@pytest.mark.slow
def test_story_is_translated_and_fits_a_phone(serve, files, context, language):
    host = serve(files, delay=0.1)  # long enough for a flash of English to be painted
    context.add_init_script(RECORD_HEADINGS_SCRIPT)
    set_browser_languages(context, "cy", f"{language[:2]}-XX", "en")
    host.gate.clear()
    page, rng = context.new_page(), Random(language)
    page.set_viewport_size({"width": 360, "height": 640})
    page.goto(host.url + "story.html")
    expect(page.get_by_test_id("choose-a")).to_be_enabled()  # before Python has loaded
    host.gate.set()
    expected = {
        get_translation(language, text) for text in ("You Are the Rater", "Which route is better?")
    }
    assert set(wait_until_idle(page).evaluate("[...headings]")) == expected
    page.evaluate((fetch_npm_package("axe-core") / "axe.min.js").read_text(encoding="utf-8"))

    def check_and_choose(_):
        assert_fully_translated(wait_until_idle(page), language)
        return rng.choice(["choose-a", "choose-b"])

    def on_step(name):
        check_and_choose(page)
        assert page.evaluate(AXE_SCRIPT) == [], name

    play_story(page, check_and_choose, on_step)
    with page.expect_download():
        click_buttons(page, "save-card")
    other_languages = "|".join(code for code in LANGUAGES if code != language)
    assert [name for name in host.requests if re.match(f"assets/({other_languages})-", name)] == []


def test_language_precedence_is_url_then_stored_choice_then_browser(open_page, context):
    def get_language(page):
        expect(page.locator("h1")).to_be_visible()
        return page.get_attribute("html", "lang")

    def get_initial_language(link=""):
        with open_page(link, ready=False) as other:
            return get_language(other)

    set_browser_languages(context, "cy", "pt-PT", "fr")
    assert get_initial_language() == "pt-BR"
    page = open_page("?lang=ES_mx&seed=4")
    assert get_language(page) == "es"
    dispatch_clicks(page, "choose-a")
    page.get_by_role("navigation").locator("[data-page=scores]").click()
    switch_language(wait_until_idle(page), "zh-Hans").go_back()
    expect_count(page, 1)
    page.reload()
    assert (get_language(page), page.url.partition("?")[2]) == ("zh-Hans", "lang=zh-Hans&seed=4")
    assert (get_initial_language(), get_initial_language("?lang=en")) == ("zh-Hans", "en")
    failure = open_page("?lang=klingon", ready=False).get_by_test_id("failure")
    expect(failure).to_contain_text("pt-BR")
    expect(failure).to_contain_text(get_translation("zh-Hans", "There is a mistake in this link."))


def test_failed_language_download_keeps_language_and_answers(open_page, host, context):
    del host.files[host.find_asset("fr-rate")]
    page = open_page("?lang=fr")
    dispatch_clicks(page, "choose-a")
    click_buttons(page, "language", "language-fr")
    expect(page.locator("[data-language-error]")).to_be_visible()
    assert (page.get_attribute("html", "lang"), read_value(page, "answer-count")) == ("en", 1)
    context.errors[:] = [fault for fault in context.errors if "404" not in fault]


def test_rtl_mirrors_arrow_keys_but_not_rooms_or_charts(open_page):
    page = open_page("?lang=ar")
    a, b = (page.get_by_test_id(f"choose-{side}").bounding_box()["x"] for side in "ab")
    assert a > b
    page.get_by_test_id("choose-a").focus()
    for key in ("ArrowRight", "ArrowLeft"):
        wait_until_idle(page).keyboard.press(key)
    log = page.evaluate("Object.keys(localStorage).sort().map(key => localStorage[key])")
    assert [json.loads(text)["chose"] for text in log if "answer" in text] == [1, 0]
    open_all_panels(page)
    directions = "nodes => [...new Set(nodes.map(node => getComputedStyle(node).direction))]"
    assert page.locator(".room, .bar-track, .plot > svg, code, pre, [type=range]").evaluate_all(
        directions
    ) == ["ltr"]


def test_host_messages_are_language_independent(context, serve, host):
    parent_site = serve({"index.html": b"<link rel=icon href=data:,>"})
    messages = []
    for language in ("en", "ar"):
        page = context.new_page()
        page.goto(parent_site.url)
        page.evaluate(
            """address => {
                self.messages = [];
                onmessage = ({data}) => data.height || messages.push(data);
                document.body.innerHTML = `<iframe src="${address}"></iframe>`;
            }""",
            f"{host.url}?preview&questions=1&origin={parent_site.origin}&lang={language}",
        )
        dispatch_clicks(wait_until_idle(page.frame_locator("iframe")), "choose-a")
        page.wait_for_function("messages.some(message => message.rater == 'complete')")
        received = page.evaluate("messages")
        messages.append([{**message, "code": len(message.get("code", ""))} for message in received])
    assert messages[0] == messages[1]  # codes contain a random learner tag, so compare only lengths


def test_download_contains_only_the_selected_language(open_page, context, tmp_path):
    page = open_page("teach.html?lang=fr")
    click_buttons(page, "lesson-full")
    with wait_until_idle(page).expect_download() as scorm:
        click_buttons(page, "download-scorm")
    with ZipFile(scorm.value.path()) as package:
        assert b'<html lang="fr"' in package.read("index.html")
    page.select_option("[name=lang]", "ar")
    assert "lang=ar" in wait_until_idle(page).locator("[data-output='links.link']").input_value()
    with page.expect_download() as single:
        click_buttons(page, "download-single")
    single.value.save_as(file := tmp_path / "rater.html")
    assert get_translation("fr", "Which route is better?") not in file.read_text(encoding="utf-8")
    page.goto(f"{file.as_uri()}?lang=es")
    assert find_untranslated_text(wait_until_idle(page), "ar") == set()
    assert page.get_attribute("html", "dir") == "rtl"
    assert page.get_by_test_id("language").count() == 0


def test_build_accepts_a_partial_translation_into_a_new_language(tmp_path):
    (file := tmp_path / "partial.po").write_text(
        'msgid ""\nmsgstr "Language: de\\nContent-Type: text/plain; charset=utf-8\\n"\n\n'
        'msgid "Which route is better?"\nmsgstr "Welcher Weg ist schöner?"\n\n'
        '#, fuzzy\nmsgid "Glossary"\nmsgstr "Unsicher"\n\nmsgid "Pages"\nmsgstr ""\n\n'
        'msgid "fairly sure"\nmsgstr "ziemlich sicher"\n',
        encoding="utf-8",
    )
    assert main(["build", "--translation", str(file), "--out", str(tmp_path / "site")]) == 0
    html = (tmp_path / "site" / "index.html").read_text(encoding="utf-8")
    assert all(part in html for part in ('<html lang="de"', "schöner?<", ">Glossary<", ">Pages<"))
    worker_catalog = json.loads(re.search("<script data-catalog[^>]*>(.*?)</script>", html)[1])
    assert worker_catalog["messages"] == {"fairly sure": ["ziemlich sicher"]}
