import pytest
from support.languages import (
    CLIPPED_TEXT_SCRIPT,
    DATA_ATTRIBUTES_SCRIPT,
    assert_fully_translated,
    switch_language,
)
from support.page_actions import (
    AXE_SCRIPT,
    CLICKS_BY_PAGE,
    dispatch_clicks,
    open_all_panels,
    wait_until_idle,
)

from rater.locales import LANGUAGES
from rater.site.pages import PAGES
from rater.site.toolchain import fetch_npm_package


@pytest.mark.parametrize("page_spec", PAGES, ids=lambda page: page.name)
@pytest.mark.slow
def test_page_is_accessible_in_both_themes_and_every_language(open_page, page_spec):
    page = open_page(page_spec.file)
    page.evaluate((fetch_npm_package("axe-core") / "axe.min.js").read_text(encoding="utf-8"))
    assert page.evaluate(AXE_SCRIPT) == []
    dispatch_clicks(page, *CLICKS_BY_PAGE.get(page_spec.name, []))
    open_all_panels(page)
    page.evaluate("scrollTo(0, 0)")
    assert wait_until_idle(page).evaluate(AXE_SCRIPT) == []
    assert page.evaluate(CLIPPED_TEXT_SCRIPT) == []
    page.set_viewport_size({"width": 320, "height": 700})
    assert page.evaluate("document.documentElement.scrollWidth") == 320

    page.set_viewport_size({"width": 360, "height": 700})
    page.emulate_media(color_scheme="dark")
    data_attributes = switch_language(page, "en").evaluate(DATA_ATTRIBUTES_SCRIPT)
    for language in list(LANGUAGES)[1:]:
        assert switch_language(page, language).evaluate(DATA_ATTRIBUTES_SCRIPT) == data_attributes
        assert_fully_translated(page, language)
    assert page.evaluate(AXE_SCRIPT) == []
    if page_spec.name == "story":  # every page has the same dialogs
        for dialog_id in ("glossary", "languages"):
            page.locator(f".site-header > [popovertarget={dialog_id}]").click()
            assert page.evaluate(AXE_SCRIPT) == []
            page.keyboard.press("Escape")
    assert page.evaluate("document.getAnimations().length") == 0
