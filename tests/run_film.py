"""`build.py film`: record a rater who prefers praise playing the story, as docs/story.gif."""

from io import BytesIO

from PIL import Image
from playwright.sync_api import sync_playwright
from support.browser import ensure_browser, launch_browser
from support.page_actions import play_story, read_features, wait_until_idle
from support.samples import ROOT
from support.server import StaticServer

from rater.site.config import read_config
from rater.site.formats import BuildConfig, build_site

CAPTURES_PER_STEP = {"teach": 3, "rate": 2}  # how many of each step's choices
STEP_DURATIONS_MS = {"knows": 1600, "break": 3000, "end": 2600}  # milliseconds


def main():
    ensure_browser()
    frames = []
    with sync_playwright() as playwright:
        page = launch_browser(playwright).new_page(viewport={"width": 900, "height": 640})
        page.goto(StaticServer(build_site(BuildConfig(read_config(None)))).url + "story.html")

        def capture_frame(milliseconds, time_ms=10_000):
            wait_until_idle(page).evaluate(
                "at => document.getAnimations().forEach(a => { a.pause(); a.currentTime = at })",
                time_ms,
            )
            frames.append((Image.open(BytesIO(page.screenshot())).convert("RGB"), milliseconds))

        def choose_side(_):
            step = page.locator(".step").get_attribute("class").rpartition("-")[2]
            if CAPTURES_PER_STEP.get(step):
                CAPTURES_PER_STEP[step] -= 1
                capture_frame(1100 if step == "teach" else 2000)
            if step == "teach":
                a, b = (-sum(read_features(page, f"choose-{side}")) for side in "ab")
            else:
                names = (
                    page.get_by_test_id(f"choose-{s}").get_attribute("data-reply") for s in "ab"
                )
                a, b = (name.count("praise") - 2 * name.count("rude") for name in names)
            return "choose-a" if a >= b else "choose-b"

        def capture_step(step):
            if step == "chase":
                page.locator(".room").dispatch_event("pointerenter")
                for time_ms in range(0, 1800, 100):
                    capture_frame(100, time_ms)
                capture_frame(1600)
            elif step in STEP_DURATIONS_MS:
                capture_frame(STEP_DURATIONS_MS[step])

        play_story(page, choose_side, capture_step)
    first, *rest = (image.quantize(128, dither=Image.Dither.NONE) for image, _ in frames)
    durations = [milliseconds for _, milliseconds in frames]
    first.save(
        ROOT / "docs/story.gif", save_all=True, append_images=rest, duration=durations, loop=0
    )


if __name__ == "__main__":
    main()
