import json
import os

import pytest
from playwright.sync_api import expect
from support.hint_solutions import HINT_SOLUTIONS
from support.page_actions import (
    click_buttons,
    open_panels,
    read_features,
    read_weights,
    wait_until_idle,
)
from support.samples import LESSON, SOLUTIONS, TABLE
from support.throttling import throttle_renderers

NATIVE_LOOP = "import itertools; all(itertools.repeat(1))"  # runs in C, so it takes no steps


def get_editor(page):
    return page.locator(".cm-content:visible")


def read_code(page, name):
    return page.locator(f"[name=code-{name}]").input_value()


def submit_code(page, name, code):
    page.get_by_test_id(f"step-{name}").check()
    get_editor(page).fill(code)
    click_buttons(page, f"check-{name}")
    return page.get_by_test_id(f"result-{name}")


def read_verdict(page, name):
    return wait_until_idle(page).get_by_test_id(f"result-{name}").inner_text()


def count_passed(page):
    return page.get_by_role("img", name="Passed").count()


def seed_version_1_drafts(context, drafts):
    for n, (name, text) in enumerate(drafts.items()):
        event = {"v": 1, "id": f"{n:09d}-old", "type": "draft", "name": name, "text": text}
        item = [f"rater:homework-drafts:lesson::{event['id']}", json.dumps(event)]
        context.add_init_script(
            f"if (origin !== 'null') localStorage.setItem(...{json.dumps(item)})"
        )


def test_six_solutions_run_the_robot_and_persist_on_a_phone(open_page):
    page = open_page("homework.html")
    page.set_viewport_size({"width": 360, "height": 640})
    for name in SOLUTIONS:
        page.get_by_test_id(f"step-{name}").check()
        box = get_editor(page).bounding_box()
        assert page.evaluate("scrollY") + box["y"] + box["height"] <= 640  # in the initial viewport
    submit_code(page, "route_features", SOLUTIONS["route_features"].replace("path[1:]", "path"))
    assert "count the start square" in read_verdict(page, "route_features")
    expect(page.get_by_test_id("example-route_features").locator(".route")).to_have_count(1)
    for name, code in SOLUTIONS.items():
        expect(submit_code(page, name, code)).to_have_attribute("data-passed", "true")
    page.reload()
    assert tuple(round(weight, 4) for weight in read_weights(page)) == TABLE[150]
    assert (read_features(page, "robot-pick"), count_passed(page)) == ((11, 8, 1), 6)
    expect(page.get_by_test_id("step-best_route")).to_be_checked()
    open_panels(page, "download")
    get_editor(page).fill("latest = True")
    with page.expect_download() as download:
        page.get_by_role("button", name="Download homework.py").click()
    script = download.value.path().read_text(encoding="utf-8")
    assert SOLUTIONS["agreement"] in script
    assert "latest = True" in script
    assert count_passed(page) == 5


@pytest.mark.skipif(os.name != "posix", reason="throttling uses SIGSTOP")
@pytest.mark.slow
def test_hint_solutions_pass_under_6x_cpu_throttling(open_page, browser):
    page = open_page("homework.html")
    page.workers[0].evaluate("""() => {
        const send = postMessage, counts = self.messageCounts = { heartbeat: 0, response: 0 };
        self.postMessage = (data) => (counts[data.type]++, send(data));
    }""")
    with throttle_renderers(browser, int(os.environ.get("THROTTLE_RATE", "6"))):
        for name, code in HINT_SOLUTIONS.items():
            submit_code(page, name, code)
            page.locator("html:not([data-busy])").wait_for(timeout=300_000)
            assert "It works!" in read_verdict(page, name)
    assert (read_features(page, "robot-pick"), count_passed(page)) == ((11, 8, 1), 6)
    message_counts = page.workers[0].evaluate("messageCounts")
    assert message_counts["heartbeat"] > message_counts["response"] + 10  # each call sends 1 anyway


def test_version_1_drafts_load_and_restoring_the_starter_keeps_earlier_code(open_page, context):
    drafts = {f"{k}-{name}": code for name, code in SOLUTIONS.items() for k in ("code", "passed")}
    seed_version_1_drafts(context, drafts)
    page = open_page("homework.html")
    assert (read_features(page, "robot-pick"), count_passed(page)) == ((11, 8, 1), 6)
    click_buttons(page, "starter-route_features")
    get_editor(page).fill("second = 2")
    click_buttons(page, "starter-route_features", "starter-route_features")
    expect(get_editor(page)).to_contain_text("Your code here.")
    open_panels(wait_until_idle(page), "earlier-route_features")
    restore_buttons = page.get_by_role("button", name="Bring it back")
    expect(restore_buttons).to_have_count(2)
    restore_buttons.last.click()
    assert read_code(page, "route_features") == SOLUTIONS["route_features"]
    assert count_passed(page) == 6


def test_endless_code_is_stopped_and_kept_and_not_rerun_on_reload(open_page, context):
    seed_version_1_drafts(context, {"code-reward": NATIVE_LOOP, "passed-reward": NATIVE_LOOP})
    page = open_page("homework.html")
    page.get_by_test_id("step-reward").check()
    assert "It works!" in read_verdict(page, "reward")
    click_buttons(page, "check-reward")
    page.get_by_role("button", name="Stop").click()
    expect(page.get_by_text("Stopped.").locator("visible=true")).to_be_visible()
    expect(page.get_by_text("It works!").locator("visible=true")).to_have_count(0)
    page.reload()
    assert read_verdict(page, "reward").startswith("Stopped.")
    assert (read_code(page, "reward"), count_passed(page)) == (NATIVE_LOOP, 0)
    workers = []
    wait_until_idle(page).on("worker", lambda worker: workers.append(worker))
    click_buttons(page, "check-reward")
    page.get_by_role("link", name="Rate", exact=True).click()
    page.get_by_test_id("choose-a").wait_for()
    page.locator("html[data-state=loading]").wait_for(timeout=5000)  # before the timeout
    wait_until_idle(page).go_back()
    submit_code(page, "reward", "print('<b>hi</b>')\ndef reward(w, f):\n    return y")
    assert "Line 3 of reward: return y" in read_verdict(page, "reward")
    expect(page.get_by_test_id("printed-reward")).to_have_text("<b>hi</b>")
    submit_code(page, "reward", "def reward(w, f):\n    while True:\n        sigmoid(0)")
    assert "Is there a loop that never ends?" in read_verdict(page, "reward")
    assert len(workers) == 1


def test_hanging_robot_times_out_and_is_not_rerun_on_reload(open_page, context):
    seed_version_1_drafts(context, {f"passed-{name}": NATIVE_LOOP for name in SOLUTIONS})
    context.clock.install()
    page = open_page("homework.html", ready=False)
    page.locator("html[data-state=ready][data-busy]").wait_for()
    page.wait_for_timeout(500)  # for the worker to start the learner code
    page.clock.fast_forward(60_000)  # time spent suspended must not count towards the timeout
    assert page.get_attribute("html", "data-state") == "ready"
    expect(page.get_by_test_id("robot-error")).to_be_hidden()
    page.clock.run_for(13_000)
    expect(page.get_by_test_id("robot-error")).to_be_visible()
    page.reload()
    assert "did not finish" in wait_until_idle(page).get_by_test_id("robot-error").inner_text()


EXAMPLE_SCRIPT = """import rater
from rater.core.gridworld.candidates import format_directions
routes = rater.candidate_routes(ROOM)
p, q = (rater.route_features(ROOM, routes[i]) for i in (0, 4))
print(*map(format_directions, routes))
print(p, q, [round(rater.reward(TRUE_TASTE, f), 9) for f in (p, q)])
print(round(rater.prob_prefers_a(TRUE_TASTE, q, p), 3))
print(rater.route_features(ROOM, [(1, 1), (2, 1), (3, 1)]), end=" ")
print(rater.reward([-1, -0.5, -2], (10, 4, 1)))
print(round(rater.prob_prefers_a([-1, 0, 0], (5, 0, 0), (9, 0, 0)), 3))
print(rater.train_reward_model([((11, 8, 1), (11, 8, 3), 1)], epochs=1))
print(rater.train_reward_model([((13, 10, 4), (11, 9, 5), 1)], epochs=1))
print(*TRAINING[:3])
"""


def test_worked_examples_hold_and_only_a_missing_import_fetches_the_library(open_page, context):
    def run_code(code):
        submit_code(page, "reward", code)
        return wait_until_idle(page).get_by_test_id("printed-reward").inner_text()

    page = open_page("homework.html")
    assert run_code(EXAMPLE_SCRIPT).splitlines() == [
        " ".join(LESSON.moves),
        "(11, 10, 3) (11, 8, 1) [-19.4, -16.6]",
        "0.943",
        "(2, 2, 0) -14.0",
        "0.982",
        "[0.0, 0.0, -0.01]",
        "[0.01, 0.005, -0.005]",
        "((13, 10, 4), (11, 9, 5), 1) ((13, 11, 6), (11, 9, 3), 0) ((13, 8, 4), (11, 9, 3), 0)",
    ]
    assert run_code("import itertools, json, rater\nprint(1)\nimport numpy") == "1\n"
    assert "No module named 'numpy'" in read_verdict(page, "reward")
    assert not [url for url in context.urls if "library" in url]
    traceback_code = (
        "import traceback\ntry: 1 / 0\nexcept: print(traceback.format_exc().splitlines()[-1])"
    )
    assert run_code(traceback_code) == "ZeroDivisionError: division by zero\n"
    imports = "import statistics, logging, json.tool, rater.core.rl.ppo"
    assert (
        run_code(f"{imports}\nprint(statistics.mean([1, 2]), 'é'.encode('cp850'))")
        == "1.5 b'\\x82'\n"
    )
    assert len([url for url in context.urls if "library" in url]) == 1
