"""Time from saving a file to seeing the edit, with `rater serve --watch`."""

from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from time import perf_counter

from support.dev_server import add_probe_section, append_text, start_watch_server
from support.page_actions import dispatch_clicks, wait_until_idle

# Returns the text that each kind of edit changes.
READ_PROBE = """(() => {
    const probe = document.querySelector("[data-testid=probe]");
    return probe ? [probe.textContent, getComputedStyle(probe).fontFamily, self.marker].join() : "";
})()"""


def measure_watch(browser, _files):
    with TemporaryDirectory() as name, start_watch_server(directory := Path(name)) as url:
        view, template = add_probe_section(directory)
        stylesheet = next(directory.glob("static/css/*.css"))
        edits = {
            "a Python view": (view, "TEXT = '%s'\n"),
            "a template": (template, "<script>self.marker = '%s'</script>"),
            "a script": (directory / "static/app.js", "self.marker = '%s';"),
            "a stylesheet": (stylesheet, "[data-testid=probe] { font-family: %s }"),
        }
        page = browser.new_page()
        page.goto(url)
        dispatch_clicks(wait_until_idle(page), "choose-a", "choose-b")
        for label, (path, text) in edits.items():
            visible_times, ready_times = [], []
            for _ in range(3):
                wait_until_idle(page)
                start = perf_counter()
                marker = f"edit{int(start * 1000)}"  # unique, so that the build cache misses
                append_text(path, text % marker)
                page.wait_for_function(f"() => {READ_PROBE}.includes('{marker}')", polling=20)
                visible_times.append((perf_counter() - start) * 1000)
                wait_until_idle(page)
                ready_times.append((perf_counter() - start) * 1000)
            yield f"`--watch`: {label}, visible", median(visible_times), None, "ms"
            yield f"`--watch`: {label}, Python ready", median(ready_times), None, "ms"
        page.close()
