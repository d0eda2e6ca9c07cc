"""Times each page from an action to the repaint that shows its result."""

from contextlib import contextmanager
from random import Random
from statistics import median
from time import perf_counter

from benchmarks.start import SCHOOL_NETWORK
from playwright.sync_api import expect
from support.page_actions import (
    dispatch_clicks,
    open_all_panels,
    open_panels,
    store_events,
    wait_until_idle,
)
from support.samples import SOLUTIONS, make_class_codes, make_room, make_survey, simulate_ratings
from support.sections import make_answer_events
from support.server import StaticServer

from rater.core.chatbot.lab import METHODS
from rater.site.pages import PAGES
from rater.state.room_format import format_room

# Ends when the `watch` element changes or, without one, when no request is pending.
TIME_ACTION = """async ([selector, value, watch]) => {
    const control = document.querySelector(selector), root = document.documentElement;
    const shown = () => document.querySelector(watch).dataset.value, before = watch && shown();
    const done = new Promise(resolve => new MutationObserver((_, observer) => {
        if (watch ? shown() == before : root.hasAttribute("data-busy")) return;
        observer.disconnect();
        requestAnimationFrame(() => setTimeout(resolve));
    }).observe(root, {attributes: true, subtree: true}));
    const start = performance.now();
    if (value === null) control.click();
    else { control.value = value; control.dispatchEvent(new Event("input", {bubbles: true})); }
    await done;
    return performance.now() - start;
}"""

# A navigation ends when Python's first view of the new page has been painted, as a reload does.
TIME_NAVIGATION = """name => new Promise(resolve => {
    const start = performance.now(), post = Worker.prototype.postMessage;
    Worker.prototype.postMessage = function (...message) {
        const done = () => requestAnimationFrame(() => resolve(performance.now() - start));
        this.addEventListener("message", ({data}) => data.type == "response" && done());
        post.apply(this, message);
    };
    document.querySelector(`a[data-page=${name}]`).click();
})"""
RECORD_READY_TIME = """function watch(selector) {
    if (document.querySelector(selector)) globalThis.readyAt = performance.now();
    else requestAnimationFrame(() => watch(selector));
}"""


def time_action(page, selector, values=(None,), watched_selector=None):
    times = []
    for value in values:
        page.locator(selector).scroll_into_view_if_needed()
        page.wait_for_timeout(100)
        times.append(page.evaluate(TIME_ACTION, [selector, value, watched_selector]))
    return median(times)


@contextmanager
def open_page(browser, files, path):
    server = StaticServer(files)
    with browser.new_context(viewport={"width": 1366, "height": 650}) as context:
        page = context.new_page()
        page.set_default_timeout(120_000)
        page.goto(server.url + path)
        yield wait_until_idle(page)
    server.close()


def measure_rate_page(browser, files):
    clicks = "[data-testid=choose-a]", [None] * 11
    for count, opens_all_panels in ((150, False), (150, True), (1500, True)):
        with open_page(browser, files, "") as page:
            store_events(
                page, make_answer_events(simulate_ratings(count - 5, Random(count)), guess=0.5)
            )
            page.reload()
            if opens_all_panels:
                wait_until_idle(page).get_by_test_id("robot-chooses").check()
                open_all_panels(page)
            label = f"Rate: click at {count:,} answers" + ", all panels open" * opens_all_panels
            yield label, time_action(wait_until_idle(page), *clicks), None, "ms"
    for side in (20, 30):
        with open_page(browser, files, f"?room={format_room(make_room(side, seed=2))}") as page:
            yield (
                f"Rate: {side} × {side} room, load",
                page.evaluate("performance.now()"),
                None,
                "ms",
            )
            page.get_by_test_id("robot-chooses").check()
            yield (
                f"Rate: {side} × {side} room, click with chosen questions",
                time_action(wait_until_idle(page), *clicks),
                None,
                "ms",
            )


def measure_navigation(browser, files):
    """Time the first navigation to each page, against reloading that page."""
    ready = "html[data-state=ready]"
    for spec in PAGES:
        moves, reloads = [], []
        start = "scores.html" if spec.name == "rate" else ""
        for _ in range(3):
            with open_page(browser, files, start) as page:
                store_events(page, make_answer_events(simulate_ratings(15, Random(0)), guess=0.5))
                page.reload()
                wait_until_idle(page).wait_for_timeout(1000)
                moves.append(page.evaluate(TIME_NAVIGATION, spec.name))
                wait_until_idle(page).add_init_script(f"({RECORD_READY_TIME})({ready!r})")
                page.reload()
                reloads.append(page.wait_for_function("globalThis.readyAt").json_value())
        yield f"Moving to {spec.label}, beside a reload", median(moves), median(reloads), "ms"


def measure_lesson_pages(browser, files):
    with open_page(browser, files, "compare.html") as page:
        page.get_by_label("It rises").check()
        for name in ("offset-1", "noise", "bias"):
            yield (
                f"Compare: {name} slider",
                time_action(page, f"#{name}", [n / 10 for n in range(9, 20)]),
                None,
                "ms",
            )
    with open_page(browser, files, "scores.html") as page:
        yield (
            "Scores: 100 steps",
            time_action(page, "[data-testid=fit-run]", [None] * 11),
            None,
            "ms",
        )
    with open_page(browser, files, "policy.html") as page:
        page.reload()
        page.wait_for_selector("html[data-state=ready]")
        moves = "#leash", [18, 17, 16, 15, 14], "[data-testid=best-kl]"
        yield "Policy: leash slider, just after loading", time_action(page, *moves), None, "ms"
        yield (
            "Policy: leash slider",
            time_action(wait_until_idle(page), "#leash", range(2, 13)),
            None,
            "ms",
        )
        open_panels(page, "more-grpo", "more-dpo")
        for name in ("ppo", "grpo", "dpo"):
            yield (
                f"Policy: {name.upper()} to the end",
                time_action(page, f"[data-testid={name}-restart]", [None] * 3),
                None,
                "ms",
            )


def measure_chat_page(browser, files):
    with open_page(browser, files, "chat.html") as page:
        times = [time_action(page, "[data-testid=choose-a]") for _ in range(12)]
        yield "Chatbot: click", median(times), None, "ms"
        yield "Chatbot: slowest of the first 12 clicks", max(times), None, "ms"
        yield (
            "Chatbot: leash",
            time_action(page, "[data-testid=leash]", [0, 2, 4, 5, 6, 7, 8, 9]),
            None,
            "ms",
        )
        open_all_panels(page)
        for method in METHODS:
            page.select_option("[name=chat-method]", method)
            yield (
                f"Lab: {method}",
                time_action(wait_until_idle(page), "[data-testid=lab-run]"),
                None,
                "ms",
            )


def measure_story(browser, files):
    """Time each action of a first visit, three seconds apart, on the throttled network."""
    server = StaticServer(files, **SCHOOL_NETWORK)
    with browser.new_context(viewport={"width": 360, "height": 640}) as context:
        page, latencies = context.new_page(), []
        page.goto(server.url + "story.html", wait_until="commit")
        page.locator("[data-testid=choose-a]:not([aria-disabled])").wait_for()
        while not page.get_by_test_id("story-end").count():
            page.wait_for_timeout(3000)
            start = perf_counter()
            if page.get_by_test_id("story-next").is_enabled():
                dispatch_clicks(page, "story-next")
            elif page.get_by_test_id("leash").count():
                page.get_by_test_id("leash").press("End")
            else:
                assert page.get_by_test_id("choose-a").is_enabled(), "the next pair was not ready"
                dispatch_clicks(page, "choose-a")
            if page.get_attribute("html", "data-state") == "ready":
                page.wait_for_function("!document.documentElement.hasAttribute('data-busy')")
                latencies.append((perf_counter() - start) * 1000)
    server.close()
    yield "Story: median action at 10 Mbit/s, 3 s apart", median(latencies), None, "ms"
    yield "Story: slowest action", max(latencies), None, "ms"


def measure_tool_pages(browser, files):
    with open_page(browser, files, "class.html") as page:
        for student_count in (30, 300, 3000):
            pastes = ["\n".join(make_class_codes(student_count, 30, seed)) for seed in range(3)]
            yield (
                f"Class: {student_count:,} pupils with 30 answers",
                time_action(page, "[name=codes]", pastes),
                None,
                "ms",
            )
    with open_page(browser, files, "teach.html") as page:
        open_panels(page, "drawing")
        rooms = ["\n".join(make_room(20, seed)) for seed in range(2, 7)]
        yield (
            "Teach: a new 20 × 20 room",
            time_action(page, "textarea[name=room]", rooms),
            None,
            "ms",
        )
    with open_page(browser, files, "homework.html") as page:
        yield "Homework: load", page.evaluate("performance.now()"), None, "ms"
        page.get_by_test_id("step-train_reward_model").check()
        page.locator(".cm-content:visible").fill(SOLUTIONS["train_reward_model"])
        yield (
            "Homework: check the trainer",
            time_action(page, "[data-testid=check-train_reward_model]", [None] * 5),
            None,
            "ms",
        )
    for count in (10_000, 100_000):
        table, answers, _ = make_survey(200, 20, count)
        with open_page(browser, files, "own.html") as page:
            for name, text, kind in (
                ("answers", answers, "200 options"),
                ("features", table, "20 features"),
            ):
                start = perf_counter()
                page.get_by_test_id(f"{name}-file").set_input_files(
                    {"name": "x.csv", "mimeType": "text/csv", "buffer": text.encode()}
                )
                expect(page.get_by_test_id(f"{name}-file")).to_have_value("", timeout=60_000)
                wait_until_idle(page).get_by_test_id("loaded").locator(".bar").first.wait_for()
                yield (
                    f"Own data: {count:,} answers, {kind}",
                    (perf_counter() - start) * 1000,
                    None,
                    "ms",
                )
