"""Offline use after one page load, and recovery from a new deployment."""

import re

import pytest
from playwright.sync_api import expect
from support.languages import find_untranslated_text
from support.page_actions import (
    click_buttons,
    dispatch_clicks,
    expect_count,
    navigate_to,
    play_story,
    read_value,
    wait_until_idle,
)
from support.samples import ROOT

from rater.site.pages import PAGES

pytestmark = pytest.mark.offline


def wait_for_service_worker(page):
    page.wait_for_function("navigator.serviceWorker.controller")
    return page


def redeploy(host):
    """Give every asset a new URL, as a new build would."""
    old_files = dict(host.files)
    host.files.clear()
    for name, content in old_files.items():
        renamed = content.replace(b"assets/", b"assets/new-") if "/" not in name else content
        host.files[name.replace("assets/", "assets/new-")] = renamed


def ignore_errors(context, *errors):
    context.errors[:] = [f for f in context.errors if not any(error in f for error in errors)]


@pytest.mark.slow
def test_every_learner_page_works_offline(open_page, host, context):
    page = wait_for_service_worker(open_page())
    dispatch_clicks(page, "choose-a")
    page.evaluate("async () => { for (const key of await caches.keys()) await caches.delete(key) }")
    page.reload()  # one online visit after another app deleted the caches
    wait_until_idle(page)
    for _ in range(150):
        if page.evaluate("caches.match('own.html').then(Boolean)"):  # the last file to be cached
            break
        page.wait_for_timeout(200)
    devtools = context.new_cdp_session(page)
    errors = devtools.send("Page.getInstallabilityErrors")["installabilityErrors"]
    assert {error["errorId"] for error in errors} <= {"in-incognito"}
    host.close()
    context.set_offline(True)
    devtools.send("Network.clearBrowserCache")
    page.reload()
    assert read_value(page, "answer-count") == 1
    page.goto(host.url + "story.html?theme=dark")
    play_story(page)
    for page_spec in PAGES:
        if page_spec.nav_group == "deeper":
            expect(navigate_to(page, str(page_spec.label)).locator("h1").first).to_be_visible()
    expect(navigate_to(page, "Scores").locator(".plot > svg")).to_be_visible()
    ignore_errors(context, "net::ERR")


def test_only_the_current_language_is_cached(open_page, host, context):
    page = wait_for_service_worker(open_page("story.html?lang=fr"))
    assert [
        name for name in host.requests if re.match("assets/(en|es|pt-BR|zh-Hans|ar)-", name)
    ] == []
    host.close()
    context.set_offline(True)
    context.new_cdp_session(page).send("Network.clearBrowserCache")
    page.reload()
    assert find_untranslated_text(navigate_to(wait_until_idle(page), "Chatbot"), "fr") == set()
    ignore_errors(context, "net::ERR")


@pytest.mark.slow
def test_an_open_tab_keeps_its_answers_across_a_deployment(open_page, host, context):
    page = wait_for_service_worker(open_page())
    dispatch_clicks(page, "choose-a", "choose-b")
    redeploy(host)
    new_page = open_page()
    new_page.reload()
    assert "assets/new-app" in new_page.content()
    list_stale_urls = """caches.keys().then(([name]) => caches.open(name))
        .then(cache => cache.keys())
        .then(keys => keys.map(key => key.url).filter(url => /assets.(?!new-)/.test(url)))"""
    for _ in range(150):
        if not (stale_urls := new_page.evaluate(list_stale_urls)):
            break
        new_page.wait_for_timeout(200)
    assert stale_urls == []
    context.new_cdp_session(page).send("Network.clearBrowserCache")
    dispatch_clicks(page, "choose-a")
    assert read_value(navigate_to(page, "Scores"), "score-B") == 0
    assert read_value(navigate_to(page, "Rate"), "answer-count") == 3
    assert "assets/new-app" in page.content()
    ignore_errors(context, "404")


@pytest.mark.parametrize("storage", ["working", "blocked"])
def test_a_deployment_during_the_download_reloads_the_page(open_page, host, context, storage):
    if storage == "blocked":
        context.add_init_script(
            "Object.defineProperty(window, 'localStorage', {get() { throw 0 }})"
        )
    host.gate.clear()
    page = open_page(ready=False)
    click_buttons(page, "choose-a", "choose-b")
    redeploy(host)
    host.gate.set()
    expect_count(page, 2)
    assert "assets/new-app" in wait_until_idle(page).content()
    ignore_errors(context, "404")


def test_the_installed_app_opens_the_link_that_it_was_installed_from(serve, files, context):
    documentation = (ROOT / "docs/embedding.md").read_text(encoding="utf-8")
    header = re.search("^(Content-Security-Policy): (.*)", documentation, re.MULTILINE).groups()
    page = context.new_page()
    page.goto(serve(files, headers=[header]).url + "story.html?room=hall&check=on&id=7b")
    devtools = context.new_cdp_session(page)
    assert devtools.send("Page.getAppManifest")["manifest"]["startUrl"] == page.url
    page.locator("link[href*=start_url]").wait_for(state="attached")
    navigate_to(page, "Scores")
    assert devtools.send("Page.getAppManifest")["manifest"]["startUrl"] == page.url
    errors = devtools.send("Page.getInstallabilityErrors")["installabilityErrors"]
    assert {error["errorId"] for error in errors} <= {"in-incognito"}
