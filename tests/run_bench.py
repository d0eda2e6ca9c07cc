"""`build.py bench [names]`: time the pages and commands. Compare figures only within one run."""

import os
import platform
import sys

from benchmarks import commands, functions, pages, start, watch
from playwright.sync_api import sync_playwright
from support.browser import ensure_browser, launch_browser

from rater.site.config import read_config
from rater.site.formats import BuildConfig, build_site

BENCHMARKS = {
    "start": start.measure_startup,
    "classroom": start.measure_classroom,
    "retrain": start.measure_retraining,
    "rate": pages.measure_rate_page,
    "moving": pages.measure_navigation,
    "lessons": pages.measure_lesson_pages,
    "chat": pages.measure_chat_page,
    "story": pages.measure_story,
    "tools": pages.measure_tool_pages,
    "commands": commands.measure_commands,
    "functions": functions.measure_functions,
    "watch": watch.measure_watch,
}


def main(names):
    if unknown := set(names) - set(BENCHMARKS):
        sys.exit(f"No benchmark is called {', '.join(unknown)}. Try {', '.join(BENCHMARKS)}.")
    ensure_browser()
    files = build_site(BuildConfig(read_config(None)))
    with sync_playwright() as playwright:
        browser = launch_browser(playwright)
        print(
            f"Chromium {browser.version}, Python {platform.python_version()}, "
            f"{os.cpu_count()} cores\n"
        )
        print("| What | Ours | Baseline | Ratio |\n|---|---|---|---|")
        for name in names or BENCHMARKS:
            for label, ours, baseline, unit in BENCHMARKS[name](browser, files):
                digits = 2 if unit == "MB" else int(ours < 10)
                versus = (
                    f"{baseline:,.{digits}f} {unit} | {baseline / ours:.1f}×" if baseline else "|"
                )
                print(f"| {label} | {ours:,.{digits}f} {unit} | {versus} |", flush=True)


if __name__ == "__main__":
    main(sys.argv[1:])
