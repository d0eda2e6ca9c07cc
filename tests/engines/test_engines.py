"""The lesson in Firefox and WebKit. To run this, see docs/contributing.md."""

import json
import os
import time
from pathlib import Path

import pytest
from support.server import StaticServer

from rater.site import formats
from rater.site.config import read_config
from rater.site.pages import PAGES

CONFIG = formats.BuildConfig(read_config(None))


@pytest.fixture
def site():
    """Serve each test on a new port, which gives it empty storage."""
    server = StaticServer(formats.build_site(CONFIG))
    yield server.url
    server.close()


def build_selector(testid):
    return f"[data-testid={testid}]"


def build_query(selector):
    return f"document.querySelector({json.dumps(selector)})"


def build_visibility_check(selector):
    return f"""[...document.querySelectorAll({json.dumps(selector)})].some(
        it => it.getClientRects().length && getComputedStyle(it).visibility == "visible")"""


def wait_until_idle(engine):
    idle_page = build_query("html[data-state=ready]:not([data-busy])")
    engine.wait_until(f"!!{idle_page} && !{build_query('[data-debounced]')}")


def click_elements(engine, *selectors):
    for selector in selectors:
        engine.wait_until(build_visibility_check(f"{selector}:not([aria-disabled])"))
        engine.click(selector)
        wait_until_idle(engine)


def check_layout(engine, name):
    """Assert no horizontal overflow or error. SHOTS names a directory for screenshots."""
    if directory := os.environ.get("SHOTS"):
        time.sleep(1)  # for CSS transitions
        Path(directory, f"{engine.name}-{name}.png").write_bytes(engine.take_screenshot())
    assert engine.run_script("document.documentElement.scrollWidth <= innerWidth")
    assert not engine.run_script(
        build_visibility_check(
            ".notice:not(.info), #unsupported-browser, .plot-failed, .dialog:not(#glossary)"
        )
    )


def open_url(engine, url):
    engine.navigate(url)
    wait_until_idle(engine)


def test_the_rate_page_plays_to_the_end(engine, site):
    open_url(engine, site + "index.html?questions=5")
    count = f"{build_query(build_selector('answer-count'))}.dataset.value"
    assert engine.run_script(f"!!{build_query(build_selector('undo') + '[aria-disabled]')}")
    click_elements(engine, *map(build_selector, ["choose-a", "choose-b", "choose-tie", "undo"]))
    assert engine.run_script(count) == "2"
    check_layout(engine, "rate")
    click_elements(engine, *[build_selector("choose-a")] * 3)
    assert engine.run_script(build_visibility_check(build_selector("finished")))
    assert not engine.run_script(build_visibility_check(".choice"))
    engine.run_script(
        f"{build_query(build_selector('choose-tie'))}.click()"
    )  # disabled, so the count stays
    check_layout(engine, "finished")
    open_url(engine, site + "index.html?questions=5")
    assert engine.run_script(count) == "5"

    assert not engine.run_script(build_visibility_check(".explanation"))
    click_elements(engine, ".quiz .option")
    engine.run_script(f"{build_query('.quiz')}.scrollIntoView()")
    assert engine.run_script(build_visibility_check(".explanation.incorrect"))
    assert not engine.run_script(build_visibility_check(".explanation.correct"))
    check_layout(engine, "quiz")


def test_the_story_plays_to_the_end(engine, site):
    open_url(engine, site + "story.html")
    for _ in range(70):
        step = engine.run_script(f"{build_query('.step')}.className").rpartition("-")[2]
        if step == "end":
            break
        if engine.run_script(
            build_visibility_check(build_selector("story-next") + ":not([aria-disabled])")
        ):
            check_layout(engine, f"story-{step}")
            click_elements(engine, build_selector("story-next"))
        elif engine.run_script(f"!!{build_query(build_selector('leash'))}"):
            engine.run_script(f"""(it => {{
                it.value = it.max;
                it.dispatchEvent(new Event("input", {{ bubbles: true }}));
            }})({build_query(build_selector("leash"))})""")
            wait_until_idle(engine)
        else:
            click_elements(engine, build_selector("choose-a"))
    assert engine.run_script(build_visibility_check(build_selector("story-end")))
    check_layout(engine, "story-end")


def test_a_switch_of_language_keeps_the_answers(engine, site):
    open_url(engine, site + "index.html?id=languages&lang=zh-Hans")
    click_elements(engine, build_selector("choose-a"))
    try:
        click_elements(engine, build_selector("language"), build_selector("language-ar"))
        engine.wait_until(
            "document.dir == 'rtl' && !document.documentElement.hasAttribute('data-busy')"
        )
        assert (
            engine.run_script(f"{build_query(build_selector('answer-count'))}.dataset.value") == "1"
        )
        check_layout(engine, "arabic")
    finally:
        engine.run_script("localStorage.removeItem('rater-language')")


def test_dialogs_stay_hidden_without_the_polyfill(engine):
    files = formats.build_site(CONFIG)
    server = StaticServer(
        {name: content for name, content in files.items() if "popover" not in name}
    )
    engine.resize(800, 650)
    open_url(engine, server.url + "index.html")
    assert not engine.run_script(build_visibility_check("[popover]"))
    server.close()


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_page_starts(engine, site, page):
    open_url(engine, site + page.file)
    if page.name == "teach":
        click_elements(engine, build_selector("lesson-full"))
        engine.wait_until(build_visibility_check(".qr-button img"))
    elif page.name in ("homework", "policy"):
        engine.wait_until(
            build_visibility_check({"homework": ".cm-line", "policy": ".plot svg"}[page.name])
        )
    check_layout(engine, page.name)
    engine.resize(500, 640)
    check_layout(engine, f"{page.name}-narrow")


def test_single_file_trains_and_opens_dialogs(engine, tmp_path):
    (file := tmp_path / "rater.html").write_bytes(formats.build_single_file(CONFIG)["rater.html"])
    engine.resize(800, 650)
    open_url(engine, file.as_uri())
    click_elements(engine, build_selector("choose-a"), build_selector("simulate-all"))
    engine.wait_until(
        f"{build_query(build_selector('weight-length'))}.dataset.value.startsWith('-1.0274')"
    )
    for dialog, close_button in ("glossary", "#glossary button"), ("menu", "[popovertarget=menu]"):
        assert not engine.run_script(build_visibility_check("[popover]"))
        click_elements(engine, f"[popovertarget={dialog}]")
        assert engine.run_script(build_visibility_check(f"#{dialog}"))
        check_layout(engine, dialog)
        click_elements(engine, close_button)
    assert not engine.run_script(build_visibility_check("[popover]"))
