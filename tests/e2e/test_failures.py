"""Start-up errors show a message and lose no answers."""

import pytest
from playwright.sync_api import expect
from support.page_actions import click_buttons, expect_count

BLOCK_PAGE = b"<!doctype html><h1>Blocked by your school</h1>"


def expect_failure(page, text):
    expect(page.locator("html")).to_have_attribute("data-state", "failed")
    expect(page.get_by_test_id("failure").get_by_text(text)).to_be_visible()
    expect(page.locator(".loading-indicator")).to_be_hidden()


@pytest.mark.parametrize(
    ("asset", "corrupt_content", "text"),
    [
        ("wasm", lambda _: None, "is missing from this site"),
        ("wasm", lambda content: content[:1_000_000], "cut short"),
        ("wasm", lambda _: BLOCK_PAGE, "network filter"),
        ("stdlib", lambda content: content[:-4], "cut short"),
        ("python-rate", lambda _: b"", "cut short"),
        ("worker", lambda _: None, "could not start"),
        ("worker", lambda _: BLOCK_PAGE, "could not start"),
    ],
)
def test_a_corrupt_asset_shows_an_error_and_can_be_retried(
    open_page, host, context, files, asset, corrupt_content, text
):
    name = host.find_asset(asset)
    host.files[name] = corrupt_content(files[name])
    page = open_page(ready=False)
    click_buttons(page, "choose-a")
    expect_failure(page, text)
    click_buttons(page, "choose-b")
    host.files[name] = files[name]
    click_buttons(page, "retry")
    expect_count(page, 2)
    context.errors[:] = [fault for fault in context.errors if "404" not in fault]


def test_a_stalled_download_times_out(context, host):
    host.gate.clear()
    page = context.new_page()
    page.clock.install()
    with page.expect_request("**/wasm.*"):  # the stall timer starts before the request is sent
        page.goto(host.url)
    page.clock.fast_forward(31_000)
    expect_failure(page, "stalled")


def test_missing_webassembly_shows_an_error(open_page, context):
    context.add_init_script("delete globalThis.WebAssembly")
    expect_failure(open_page(ready=False), "WebAssembly is switched off")


def test_a_csp_that_forbids_wasm_shows_an_error(serve, files, context):
    page = context.new_page()
    page.goto(serve(files, headers={"Content-Security-Policy": "script-src 'self' blob:"}).url)
    expect_failure(page, "security policy. Python needs it")
    context.errors.clear()


def test_a_site_opened_from_disk_suggests_the_single_file(files, context, tmp_path):
    (tmp_path / "assets").mkdir()
    for name, content in files.items():
        (tmp_path / name).write_bytes(content)
    page = context.new_page()
    page.goto((tmp_path / "index.html").as_uri())
    expect_failure(page, "--format single")
    context.errors.clear()  # the browser also refuses the preload


def test_a_python_exception_shows_an_error(open_page, context):
    context.add_init_script("""const post = Worker.prototype.postMessage;
        Worker.prototype.postMessage = function (message, transfer) {
            if (message.type == "request") message.json = "not JSON";
            post.call(this, message, transfer);
        }""")
    page = open_page(ready=False)
    expect_failure(page, "Python stopped unexpectedly")
    expect(page.get_by_test_id("failure")).to_contain_text("JSONDecodeError")
