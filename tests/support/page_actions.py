"""Playwright actions on the pages, or on frames that contain them."""

import json

from playwright.sync_api import expect

from rater.core.gridworld.candidates import ROUTE_FEATURES
from rater.site.pages import PAGES

# By page: clicks that reveal most of its content.
CLICKS_BY_PAGE = {
    "story": ["choose-a"] * 8,
    "rate": ["choose-a", "choose-b", "choose-tie"],
    "compare": ["mark-3"] * 5 + ["choose-a"] * 3,
    "scores": ["fit-step", "policy-step"],
    "chat": [*["choose-a", "choose-b"] * 6, "loosest", "blind-a", *["repair-a"] * 6],
    "homework": ["check-route_features"],
    "own": ["choose-a"] * 25,
    "teach": ["lesson-full"],
    "classroom": ["simulated-class"],
}
AXE_SCRIPT = """async () =>
    (await axe.run({iframes: false, rules: {"target-size": {enabled: true}}}))
    .violations.flatMap(v => v.nodes.map(node => `${v.id}: ${node.html.slice(0, 120)}`))"""


def wait_until_idle(page):
    """Wait until Python has started and no request is pending."""
    page.locator("html[data-state=ready]:not([data-busy])").wait_for(state="attached")
    return page


def navigate_to(page, label):
    """Open the page called `label` through the navigation menu."""
    spec = next(spec for spec in PAGES if str(spec.label) == label)
    link = page.get_by_role("navigation").locator(f"a[data-page={spec.name}]").last
    if not link.is_visible():
        page.locator(f".nav-group:has([data-page={spec.name}]) > a").click()
    link.click()
    return wait_until_idle(page)


def click_buttons(page, *ids):
    for testid in ids:
        page.get_by_test_id(testid).click()


def dispatch_clicks(page, *ids):
    """Dispatch synthetic clicks, which are not debounced."""
    for testid in ids:
        page.locator(f"[data-testid={testid}]:not([aria-disabled])").dispatch_event("click")


def read_value(page, testid):
    return float(wait_until_idle(page).get_by_test_id(testid).get_attribute("data-value"))


def read_features(page, testid):
    return tuple(map(int, page.get_by_test_id(testid).get_attribute("data-features").split(",")))


def read_weights(page):
    return [read_value(page, f"weight-{name}") for name in ROUTE_FEATURES]


def answer_pair(page, choose):
    """Answer the pair on screen with choose(a, b), and return the comparison."""
    page.locator("[data-testid=choose-a]:not([aria-disabled])").wait_for()
    a, b = read_features(page, "choose-a"), read_features(page, "choose-b")
    chose_a = choose(a, b)
    dispatch_clicks(page, {1: "choose-a", 0: "choose-b", 0.5: "choose-tie"}[chose_a])
    return a, b, chose_a


def prefer_lower_total(a, b):
    return int(sum(a) < sum(b))


def expect_count(page, count):
    expect(page.get_by_test_id("answer-count")).to_have_attribute("data-value", str(count))


def open_panels(page, *ids):
    for panel in ids:
        for summary in page.locator(f"details:not([open]):has(#{panel}) > summary").all():
            summary.click()
        page.locator(f"#{panel} > summary").click()
        page.locator("html").evaluate(
            "() => new Promise(done => setTimeout(done))"
        )  # its toggle event
    return wait_until_idle(page)


def open_all_panels(page):
    """Open every panel and make every prediction."""
    for _ in range(2):  # panels can be nested
        page.evaluate("""() => new Promise(done => {
            for (const panel of document.querySelectorAll("details")) {
                panel.removeAttribute("name");
                panel.open = true;
            }
            for (const input of document.querySelectorAll("[name^=predict-], [name^=quiz-]"))
                input.click();
            setTimeout(done);
        })""")
        wait_until_idle(page)


def clear_caches(page):
    """Empty the browser's caches, so that Python has to be fetched again."""
    page.context.new_cdp_session(page).send("Network.clearBrowserCache")
    page.evaluate(
        "async () => { for (const name of await caches.keys()) await caches.delete(name) }"
    )


def seed_storage(context, items):
    """Fill local storage with `items` before the first page loads."""
    context.add_init_script(
        f"location.host && !localStorage.length && Object.assign(localStorage, {json.dumps(items)})"
    )


def store_events(page, log, room="lesson"):
    """Put events into the first user's storage."""
    page.evaluate(
        """([room, log]) => log.forEach(event => localStorage.setItem(
            `rater-3:${new URL(".", location).pathname}:::${room}::${event.id}`,
            JSON.stringify(event)))""",
        [room, log],
    )


def play_story(page, choose=lambda page: "choose-a", on_step=lambda name: None):
    """Play the story to its end, and return the cumulative action count at each step."""
    actions, actions_by_step = 0, {}
    while True:
        step = wait_until_idle(page).locator(".step").get_attribute("class").rpartition("-")[2]
        next_button = page.get_by_test_id("story-next")
        if page.get_by_test_id("story-end").count() or next_button.is_enabled():
            actions_by_step[step] = actions
            on_step(step)
            if step == "end":
                return actions_by_step
            dispatch_clicks(page, "story-next")
        elif page.get_by_test_id("leash").count():
            page.get_by_test_id("leash").press("End")
        else:
            dispatch_clicks(page, choose(page))
        actions += 1
        assert actions < 80
