"""Start-up and retraining times, against Pyodide's stock recipe running the same wheel.

To compare the checkout with other builds in one run: python -m benchmarks.start SITE_DIRECTORY...
"""

import inspect
import sys
from pathlib import Path
from statistics import median

from benchmarks.wheel import MICROPIP, WHEEL_NAME, pack_wheel
from playwright.sync_api import sync_playwright
from support import reference_solutions
from support.browser import launch_browser
from support.server import StaticServer

from rater.site.config import read_config
from rater.site.formats import BuildConfig, build_site
from rater.site.toolchain import fetch_npm_package, fetch_wheel

RUN_COUNT = 5
STUDENT_COUNT = 30
SCHOOL_NETWORK = {"rate": 10e6 / 8, "delay": 0.040}
METRICS = {  # name: (label, unit)
    "enabled": ("First answer possible, first visit", "ms"),
    "clicked": ("Playwright's first click, first visit", "ms"),
    "trained": ("First trained result, first visit", "ms"),
    "retrained": ("First trained result, return visit", "ms"),
    "transferred": ("Transferred, first visit", "MB"),
}

# Records in `times` when the answer button is enabled and clicked, and when the weights are shown.
RECORD_TIMES = """globalThis.times = {};
addEventListener("click", () => times.clicked ??= performance.now(), true);
(function poll() {
    const button = document.querySelector("[data-testid=choose-a]:not([aria-disabled])");
    if (button) times.enabled ??= performance.now();
    if (globalThis.autoClick && !times.clicked) button?.click();
    const count = document.querySelector("[data-testid=answer-count]");
    if (count?.dataset.value > 0) times.trained = performance.now();
    else requestAnimationFrame(poll);
})()"""


def serve_stock_recipe(**network):
    paths = [*fetch_npm_package("pyodide").iterdir(), Path(__file__).with_name("stock.js")]
    files = {
        path.name: path.read_bytes() for path in [*paths, fetch_wheel(MICROPIP)] if path.is_file()
    }
    files["index.html"] = b"<link rel=icon href=data:,><script type=module src=stock.js></script>"
    return StaticServer({**files, WHEEL_NAME: pack_wheel()}, compress=True, **network)


def measure_page_load(context, url, auto_click):
    """Return the times of a page load and one answer, clicked by a script or by Playwright."""
    with context.new_page() as page:
        page.set_default_timeout(120_000)
        page.add_init_script(f"globalThis.autoClick = {int(auto_click)}; {RECORD_TIMES}")
        page.goto(url, wait_until="commit")
        if not auto_click:
            page.get_by_test_id("choose-a").click()
        page.wait_for_function("globalThis.times?.trained", polling=200)
        return page.evaluate("times")


def measure_visits(browser, server, query=""):
    """Return METRICS for a first visit and a return visit, in a new browser profile."""
    with browser.new_context() as context:
        server.sent = 0
        metrics = measure_page_load(context, server.url + query, auto_click=False)
        metrics["transferred"] = server.sent / 1e6
        return_times = measure_page_load(context, server.url + query, auto_click=True)
        return {**metrics, "retrained": return_times["trained"]}


def compute_medians(browser, targets):
    """Return the median METRICS of each (server, query) in `targets`, then of the stock recipe."""
    stock_server = serve_stock_recipe(**SCHOOL_NETWORK)
    measure_visits(browser, stock_server)  # fills the server's gzip cache
    targets = [*targets, (stock_server, "")]
    runs = [[measure_visits(browser, *target) for target in targets] for _ in range(RUN_COUNT)]
    return [
        {name: median(metrics[name] for metrics in samples) for name in METRICS}
        for samples in zip(*runs, strict=True)
    ]


def measure_startup(browser, files):
    server = StaticServer(files, **SCHOOL_NETWORK)
    # Arabic is the largest download.
    english, arabic, stock = compute_medians(browser, [(server, ""), (server, "?lang=ar")])
    for name, (label, unit) in METRICS.items():
        yield label, english[name], stock[name], unit
        yield "The same in Arabic", arabic[name], stock[name], unit


def measure_concurrent_loads(browser, server):
    """Return each student's times when all of them open the page at once."""
    pages = [browser.new_page() for _ in range(STUDENT_COUNT)]  # each has its own profile
    script = RECORD_TIMES.replace("requestAnimationFrame(poll)", "setTimeout(poll, 100)")
    for page in pages:
        page.add_init_script(f"globalThis.autoClick = true; {script}")
        page.evaluate("url => setTimeout(() => location = url, 1000)", server.url)
    condition = "globalThis.times?.trained && times"
    times = [
        page.wait_for_function(condition, timeout=600_000, polling=500).json_value()
        for page in pages
    ]
    for page in pages:
        page.close()
    return times


def measure_classroom(browser, files):
    servers = StaticServer(files, **SCHOOL_NETWORK), serve_stock_recipe(**SCHOOL_NETWORK)
    measure_visits(browser, servers[1])  # fills the server's gzip cache
    results = [measure_concurrent_loads(browser, server) for server in servers]
    for name, label in (("enabled", "first answer possible"), ("trained", "first trained result")):
        medians = (median(times[name] for times in students) for students in results)
        yield f"{STUDENT_COUNT} pupils on one line: {label}", *medians, "ms"


def measure_retraining(browser, _):
    with browser.new_page() as page:
        page.goto(serve_stock_recipe().url)
        page.get_by_test_id("choose-a").wait_for()
        run = "code => pyodide.runPython(code)"
        page.evaluate(run, inspect.getsource(reference_solutions))
        page.evaluate(run, "import rater, timeit")
        page.evaluate(run, "from rater.pages.common.route_environment import get_environment")
        for count in (150, 1500):
            answers = f"get_environment(rater.ROOM).simulated_comparisons * {count // 150}"
            timer = "timeit.timeit(lambda: {}train_reward_model({}), number=1) * 1000"
            runs = [
                [page.evaluate(run, timer.format(prefix, answers)) for prefix in ("rater.", "")]
                for _ in range(7)
            ]
            medians = map(median, zip(*runs, strict=True))
            yield f"Retraining on {count:,} answers in Pyodide", *medians, "ms"


def compare_builds(directories):
    """Print METRICS for the checkout and each built site, with ratios to the stock recipe."""
    builds = {"checkout": build_site(BuildConfig(read_config(None)))}
    for directory in directories:
        paths = filter(Path.is_file, directory.rglob("*"))
        builds[directory.name] = {
            p.relative_to(directory).as_posix(): p.read_bytes() for p in paths
        }
    targets = [(StaticServer(files, **SCHOOL_NETWORK), "") for files in builds.values()]
    with sync_playwright() as playwright:
        results = compute_medians(launch_browser(playwright), targets)
    for name, (label, unit) in METRICS.items():
        print(label)
        for build, metrics in zip([*builds, "stock recipe"], results, strict=True):
            ratio = results[-1][name] / metrics[name]
            print(f"  {build:<16}{metrics[name]:>9,.1f} {unit}{ratio:>7.1f}×")


if __name__ == "__main__":
    compare_builds(map(Path, sys.argv[1:]))
