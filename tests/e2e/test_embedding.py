"""The site in frames, sandboxes and other hosts, and the messages to the host page."""

import re
import subprocess
import sys

import pytest
from playwright.sync_api import expect
from support.page_actions import (
    click_buttons,
    expect_count,
    open_panels,
    play_story,
    read_features,
    read_value,
    read_weights,
    wait_until_idle,
)
from support.samples import ROOT, TABLE
from support.server import MOODLE

from rater.site import formats
from rater.site.config import read_config
from rater.site.pages import PAGES

GUIDE = (ROOT / "docs/embedding.md").read_text(encoding="utf-8")
POLICY = re.search("Content-Security-Policy: (.*)", GUIDE)[1]
HOST_HEAD = """<link rel=icon href=data:,>
<script>messages = []; onmessage = (event) => messages.push(event.data)</script>"""


@pytest.fixture
def embed(serve, context):
    """Return a function that opens a cross-origin page with one iframe per attribute string."""

    def open_host_page(*frames):
        parent = serve({})
        html = "".join(f"<iframe width=900 height=600 {frame}></iframe>" for frame in frames)
        parent.files["index.html"] = (HOST_HEAD + html.replace("PARENT", parent.origin)).encode()
        page = context.new_page()
        page.goto(parent.url)
        return page

    return open_host_page


def assert_training_works(frame):
    click_buttons(frame, "choose-a", "choose-b")
    expect_count(frame, 2)
    click_buttons(frame, "simulate-all")
    assert tuple(round(weight, 4) for weight in read_weights(frame)) == TABLE[150]


def test_frames_have_separate_logs_and_post_answers_only_to_their_origin(embed, host):
    page = embed(
        f'src="{host.url}?id=one&origin=PARENT&questions=2" scrolling=no',
        f'src="{host.url}?id=two&origin={host.origin}"',
    )
    first, second = page.frames[1:]
    assert_training_works(first)
    click_buttons(second, "choose-a")
    assert read_value(second, "answer-count") == 1
    page.wait_for_function(
        "messages.some(m => m.simulated) && messages.filter(m => m.rater == 'ready').length == 2"
    )
    messages = page.evaluate("messages")
    assert {m["rater"] for m in messages if m.get("id") == "one"} == {
        "ready",
        "answers",
        "model",
        "complete",
    }
    assert {m["rater"] for m in messages if m.get("id") == "two"} == {"ready"}
    assert [m["answers"] for m in messages if m.get("rater") == "answers"][-1][0] == [
        [13, 10, 4],
        [11, 9, 5],
        1,
    ]
    assert next(m["height"] for m in messages if m.get("subject") == "lti.frameResize") > 1000
    assert first.evaluate("document.body.scrollTop") > 0  # it scrolls although the frame may not


def test_completion_is_posted_from_any_page_for_each_user(embed, host):
    host.gate.clear()
    page = embed(f'src="{host.url}?origin=PARENT&questions=2"')
    frame = page.frames[1]
    click_buttons(frame, "choose-a", "choose-b")
    frame.locator("a.next-page").click()
    expect(frame.locator("h1")).to_contain_text("How good is this route")
    host.gate.set()
    page.wait_for_function("messages.filter(m => m.rater == 'complete').length == 1")
    click_buttons(frame, "start-fresh")
    frame.evaluate("history.back()")
    expect(frame.locator("h1")).to_contain_text("Which route")
    click_buttons(frame, "choose-a", "choose-b")
    page.wait_for_function("messages.filter(m => m.rater == 'complete').length == 2")


def test_the_story_posts_completion(embed, host):
    page = embed(f'src="{host.url}story.html?origin=PARENT&hide=nav"')
    counts = {}
    get_count = "messages.filter(m => m.rater == 'complete').length"
    play_story(page.frames[1], on_step=lambda step: counts.update({step: page.evaluate(get_count)}))
    assert counts["recap"] == 0
    page.wait_for_function(f"{get_count} == 1")


def test_work_transfers_from_a_frame_to_a_new_tab_and_a_link(embed, host, browser, context):
    page = embed(f'src="{host.url}?id=w"')
    page.goto(page.url.replace("127.0.0.1", "localhost"))  # cross-site, so storage is partitioned
    frame = page.frames[1]
    click_buttons(frame, "choose-a", "choose-b")
    frame.get_by_label("Nothing at all").check()
    with context.expect_page() as page_event:
        frame.get_by_role("link", name="Open in a new tab").click()
    tab = page_event.value
    expect_count(tab, 2)
    expect(tab.get_by_label("Nothing at all")).to_be_checked()
    assert tab.url == f"{host.url}?id=w"
    click_buttons(frame, "choose-a", "carry")
    expect(frame.locator("#carry textarea")).to_have_value(re.compile("#work="))
    link = frame.locator("#carry textarea").input_value()
    tab.goto(link)
    expect_count(tab, 3)
    context.urls[:] = [url for url in context.urls if "//localhost:" not in url]

    with browser.new_context() as other_context:  # a profile with another user's log
        other = other_context.new_page()
        other.goto(link[:-9])
        expect(other.get_by_text("cut short or mistyped")).to_be_visible()
        click_buttons(other, "choose-b")
        other.goto(link)
        expect_count(other, 3)
        other.reload()
        click_buttons(other, "earlier-work")
        other.get_by_role("button", name="Bring it back").click()
        expect_count(other, 1)


@pytest.mark.parametrize("sandbox", ["", 'sandbox="allow-scripts"'])
def test_dialogs_open_in_the_viewport_in_a_full_height_frame(embed, serve, files, sandbox):
    host = serve(files, headers={"Access-Control-Allow-Origin": "*"})
    page = embed(f'src="{host.url}" {sandbox}')
    page.evaluate("""() => {
        const frame = document.querySelector("iframe");
        const fit = ({data}) => data.height && (frame.height = data.height);
        addEventListener("message", fit);
        messages.forEach(data => fit({data}));
        document.body.style.paddingBottom = "3000px";
    }""")
    frame = wait_until_idle(page.frames[1])
    page.wait_for_function("document.querySelector('iframe').height > 1000")
    frame.get_by_role("button", name="Glossary").click()
    assert 0 <= frame.locator("#glossary").bounding_box()["y"] < 150
    frame.get_by_role("button", name="Close").locator("visible=true").click()
    frame.locator("a.next-page").click()
    expect(wait_until_idle(frame).locator("h1")).to_contain_text("How good is this route")
    page.wait_for_function("scrollY < 60")


def test_a_sandboxed_frame_without_storage(embed, serve, files):
    policy = POLICY.replace("blob:", "blob: data:")
    host = serve(
        files, headers={"Access-Control-Allow-Origin": "*", "Content-Security-Policy": policy}
    )
    frame = embed(f'src="{host.url}" sandbox="allow-scripts"').frames[1]
    assert_training_works(frame)
    expect(frame.get_by_test_id("not-saving")).to_be_visible()
    open_panels(frame, "arithmetic")
    expect(frame.locator("#arithmetic .plot > svg")).to_be_visible()


def test_moodles_content_types(serve, files, embed):
    host = serve(files, types=MOODLE, headers={"X-Content-Type-Options": "nosniff"})
    assert_training_works(embed(f'src="{host.url}"').frames[1])


@pytest.mark.slow
def test_every_page_under_the_documented_policy(serve, files, embed):
    host = serve(files, headers={"Content-Security-Policy": POLICY})
    frame = embed(f'src="{host.url}"').frames[1]
    assert_training_works(frame)
    frame.goto(host.url + "teach.html?lang=fr")
    for page in PAGES:
        wait_until_idle(frame).locator(f"nav [data-page={page.name}]").last.dispatch_event("click")
        frame.locator(f"html[data-current-page={page.name}]").wait_for(state="attached")
        expect(wait_until_idle(frame).locator("h1")).to_be_visible()


def test_a_real_mkdocs_site(serve, host, context, tmp_path):
    (tmp_path / "docs").mkdir()
    (tmp_path / "mkdocs.yml").write_text(
        "site_name: Lesson\ntheme: {name: mkdocs, highlightjs: false}"
    )
    snippet = re.search("<iframe.*?</iframe>", GUIDE, re.S)[0]
    (tmp_path / "docs/index.md").write_text(
        "# Rewards\n\n" + snippet.replace("https://school.example/rater/", host.url)
    )
    subprocess.run([sys.executable, "-m", "mkdocs", "build", "-q"], cwd=tmp_path, check=True)
    site_root = tmp_path / "site"
    page = context.new_page()
    paths = [path for path in site_root.rglob("*") if path.is_file()]
    page.goto(serve({p.relative_to(site_root).as_posix(): p.read_bytes() for p in paths}).url)
    assert_training_works(page.frames[1])


def test_the_single_file_runs_from_disk_with_no_request(context, tmp_path):
    (tmp_path / "rater.html").write_bytes(
        formats.build_single_file(formats.BuildConfig(read_config(None)))["rater.html"]
    )
    page = context.new_page()
    page.goto((tmp_path / "rater.html").as_uri())
    assert_training_works(page)
    for heading in ("How good is this route", "Can three judgments", "chases its reward"):
        page.locator("a.next-page").click()
        expect(page.locator("h1")).to_contain_text(heading)
        expect(wait_until_idle(page).locator(".plot > svg").last).to_be_visible()
    expect(page.get_by_test_id("reward-source")).to_contain_text("your 2 answers")
    links = page.locator("a:visible, nav a").evaluate_all(
        "links => links.map(a => a.getAttribute('href'))"
    )
    assert set(links) == {f"#{spec.name}" for spec in PAGES if spec.is_portable}
    assert context.urls == []


def test_a_configured_single_file_in_a_sandbox_with_no_headers(embed, serve, tmp_path):
    config = tmp_path / "lesson.toml"
    config.write_text('room = "R..../..#../....B"\nquestions = 2\nhide = ["nav"]')
    host = serve(formats.build_single_file(formats.BuildConfig(read_config(config))))
    frame = embed(f'src="{host.url}rater.html" sandbox="allow-scripts"').frames[1]
    assert read_features(frame, "choose-a")[0] < 11  # not the lesson's room
    click_buttons(frame, "choose-a", "choose-b")
    expect(frame.get_by_test_id("finished")).to_be_visible()
    expect(frame.locator("a.next-page")).to_be_hidden()
