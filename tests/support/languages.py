"""Browser helpers that find untranslated text, clipped text and a page's data attributes."""

import re
from functools import cache

from support.page_actions import wait_until_idle

from rater.site.translations import load_catalog

# Returns all visible and screen reader text, except code and user input.
PAGE_TEXT_SCRIPT = """() => {
    const texts = [document.title], root = document.querySelector("#page");
    const skip = "script, style, code, pre, textarea, [translate=no], .cm-editor";
    const walker = document.createTreeWalker(root, NodeFilter.SHOW_TEXT);
    for (let node; node = walker.nextNode();)
        if (!node.parentElement.closest(skip)) texts.push(node.data);
    for (const element of root.querySelectorAll("*:not(svg *)"))
        for (const name of ["aria-label", "aria-valuetext", "title", "placeholder", "alt"])
            texts.push(element.getAttribute(name) ?? "");
    return texts.map(text => text.trim());
}"""
# Returns text that is clipped, breaks inside a word, or overflows its box or the viewport.
CLIPPED_TEXT_SCRIPT = """() => {
    const exempt = ".visually-hidden, .scrollable, svg, textarea, select, " +
        ".cm-editor, .kl-slider, .brand";
    const texts = [], page = document.documentElement;
    const walker = document.createTreeWalker(document.querySelector("#page"), NodeFilter.SHOW_TEXT);
    for (let node; node = walker.nextNode();) {
        const parent = node.parentElement, range = new Range();
        const visible = parent.checkVisibility({visibilityProperty: true, opacityProperty: true});
        if (!node.data.trim() || !visible || parent.closest(exempt)) continue;
        range.selectNode(node);
        const text = range.getBoundingClientRect();
        let clipped = text.left < -1 || text.right > page.clientWidth + 1;
        for (let box = parent; box != document.body; box = box.parentElement) {
            const style = getComputedStyle(box), bounds = box.getBoundingClientRect();
            if (style.clipPath != "none") { clipped = false; break; }  // for screen readers
            if (/^(inline|contents)$/.test(style.display)) continue;
            clipped ||= text.left < bounds.left - 2 || text.right > bounds.right + 2;
            clipped ||= style.overflowY == "hidden" && text.bottom > bounds.bottom + 4;
            if (/absolute|fixed/.test(style.position)) break;
        }
        for (const {index, 0: word} of node.data.matchAll(/[\\p{sc=Latin}\\p{sc=Arabic}]+/gu)) {
            range.setStart(node, index);
            range.setEnd(node, index + word.length);
            const lines = new Set([...range.getClientRects()].map(part => part.top));
            clipped ||= lines.size > 1 &&
                !parent.closest("code, pre, [translate=no]:not(.bar-name)");
        }
        if (clipped) texts.push(node.data.trim().slice(0, 50));
    }
    return page.scrollWidth > page.clientWidth ? [...texts, "horizontal overflow"] : texts;
}"""
# Returns every data- attribute with its value, sorted.
DATA_ATTRIBUTES_SCRIPT = """() => [
    ...document.querySelectorAll("#page *:not(.plot *, .cm-editor *, [hidden] *)")
].flatMap(
    e => [...e.attributes].filter(a => a.name.startsWith("data-") && a.name != "data-debounced")
        .map(a => `${a.name}=${a.value}`)
).sort()"""

# Identifiers that appear in code are not translated.
_IDENTIFIERS = re.compile(r"\b(\w+_\w+|reward|agreement|length|turns)\b", re.ASCII)


@cache
def _get_latin_words(language):
    """Return the Latin-script words in the translations of `language`."""
    texts = [text for forms in load_catalog(language)["messages"].values() for text in forms]
    return set(re.findall(r"[A-Za-z]{2,}", re.sub(r"%\(\w+\)s|<[^>]*>", " ", " ".join(texts))))


def assert_fully_translated(page, language):
    """Assert that no text is clipped or untranslated."""
    assert page.evaluate(CLIPPED_TEXT_SCRIPT) == []
    assert find_untranslated_text(page, language) == set()


def find_untranslated_text(page, language):
    """Return the page's texts that contain a word absent from the catalog of `language`."""
    return {
        text
        for text in page.evaluate(PAGE_TEXT_SCRIPT)
        if set(re.findall(r"[A-Za-z]{2,}", _IDENTIFIERS.sub("", text))) - _get_latin_words(language)
    }


def switch_language(page, language):
    page.get_by_test_id("language").click()
    page.get_by_test_id(f"language-{language}").click()
    page.locator(f"html[lang={language}]").wait_for(state="attached")
    return wait_until_idle(page)
