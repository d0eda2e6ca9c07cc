"""A seeded random walk over each page. WALK=2000 makes it long."""

import os
import re
from random import Random

import pytest
from support.page_actions import navigate_to, wait_until_idle

from rater.site.pages import PAGES

pytestmark = pytest.mark.slow

ACTION_COUNT = int(os.environ.get("WALK", "20"))
ROUND_LENGTH = max(20, ACTION_COUNT // 25)  # each has a double click and a change of page
ANSWER_BUTTONS = "[data-action^=answer]"
NAVIGATION_METHODS = ["address", "navigation", "reload"]
KEYS = [
    "Tab",
    "Tab",
    "Shift+Tab",
    "Enter",
    "Space",
    "ArrowLeft",
    "ArrowRight",
    "ArrowDown",
    "Escape",
    "7",
]
TEXTS = [
    "",
    "3",
    "-1",
    "1e999",
    "x,1\ny,2\nz,3",
    "winner,loser\nx,y",
    "R..\n.#.\n..B",
    "<b>é",
    "R1-ABCDE",
]

# Operates one visible control, selected by the first number. Links are excluded.
USE_CONTROL = """([which, amount, text]) => {
    const all = [...document.querySelectorAll(`button, summary, input:not([type=file]), select,
            textarea:not([readonly]), [role=gridcell][tabindex='0']`)]
        .filter(e => e.checkVisibility({visibilityProperty: true}))
        .filter(e => e.dataset.action != "download");
    const control = all[Math.floor(which * all.length)];
    control.focus();
    if (control.matches("button, summary, div, [type=radio], [type=checkbox]"))
        return control.click();
    if (control.type == "range")
        control.value = +control.min + amount * (control.max - control.min);
    else if (control.matches("select")) control.selectedIndex = Math.floor(amount * control.length);
    else control.value = text;
    control.dispatchEvent(new Event("input", {bubbles: true}));
}"""
# Counts clicks on enabled answer buttons, independently of the page's event log.
COUNT_CLICKS = """answers => top == self && addEventListener("click", (event) => {
    if (event.target.closest("a") && !globalThis.moving) {
        event.preventDefault();
        event.stopPropagation();
    }
    const ready = `:not([aria-disabled]${event.detail ? "" : ":not([data-debounced])"})`;
    if (event.target.closest(answers + ready))
        sessionStorage.clicks = +(sessionStorage.clicks ?? 0) + 1;
}, true)"""
COUNT_STORED_ANSWERS = (
    """Object.values(localStorage).filter(text => text.includes('"type":"answer"')).length"""
)
READ_STATE = """() => [...document.querySelectorAll(
    "[data-testid=answer-count], [data-testid^=score-], :is(input, select, textarea)[name]"
)].map(e => /checkbox|radio/.test(e.type) ? e.checked
    : e.value ?? (e.closest("[hidden]") ? null : e.dataset.value))"""
READ_PAGE_TEXT = """() => document.body.innerText + [...document.querySelectorAll("#page *")]
    .flatMap(e => [...e.attributes].map(a => a.value)).join(" ")"""


def double_click(page, rng):
    """Assert that a double click on an answer button stores one answer."""
    buttons = wait_until_idle(page).locator(f"{ANSWER_BUTTONS}:visible:not([aria-disabled])")
    if count := buttons.count():
        page.keyboard.press("Escape")  # closes any dialog that covers it
        before = page.evaluate(COUNT_STORED_ANSWERS)
        buttons.nth(rng.randrange(count)).dblclick()
        assert wait_until_idle(page).evaluate(COUNT_STORED_ANSWERS) == before + 1


def leave_and_return(page, host, spec, rng, method):
    other = rng.choice([other for other in PAGES if other != spec])
    if method == "reload":
        page.reload()
    elif method == "address":
        page.goto(host.url + other.file)
        page.go_back()
        page.go_forward()
        page.go_back()
    else:
        page.keyboard.press("Escape")
        page.evaluate("moving = true")
        navigate_to(navigate_to(page, str(other.label)), str(spec.label)).evaluate("moving = false")


@pytest.mark.parametrize("spec", PAGES, ids=lambda page: page.name)
def test_a_random_walk_loses_nothing(open_page, context, host, spec):
    context.add_init_script(f"({COUNT_CLICKS})({ANSWER_BUTTONS!r})")
    page, rng = open_page(spec.file), Random(spec.name)
    page.emulate_media(reduced_motion="no-preference")  # other tests disable animation
    for step in range(1, ACTION_COUNT + 1):
        if step % ROUND_LENGTH == 0:
            before = wait_until_idle(page).evaluate(READ_STATE)
            assert not re.search(
                r"\b(NaN|nan|undefined|Infinity|inf)\b|\[object", page.evaluate(READ_PAGE_TEXT)
            )
            leave_and_return(
                page,
                host,
                spec,
                rng,
                NAVIGATION_METHODS[(step // ROUND_LENGTH + PAGES.index(spec)) % 3],
            )
            assert wait_until_idle(page).evaluate(READ_STATE) == before
        elif step % ROUND_LENGTH == 10:
            double_click(page, rng)
        elif rng.random() < 0.3:
            page.keyboard.press(rng.choice(KEYS))
        else:
            page.evaluate(USE_CONTROL, [rng.random() ** 2, rng.random(), rng.choice(TEXTS)])
        assert page.get_attribute("html", "data-state") != "failed"
    assert wait_until_idle(page).evaluate(COUNT_STORED_ANSWERS) == page.evaluate(
        "+(sessionStorage.clicks ?? 0)"
    )
