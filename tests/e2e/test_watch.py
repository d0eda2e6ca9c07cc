"""`rater serve --watch`, on a temporary copy of the source."""

import pytest
from playwright.sync_api import expect
from support.dev_server import add_probe_section, append_text, start_watch_server
from support.page_actions import dispatch_clicks, expect_count, navigate_to, wait_until_idle


@pytest.fixture
def page(context, tmp_path):
    """The rate page, with two answers."""
    with start_watch_server(tmp_path) as url:
        page = context.new_page()
        page.goto(url)
        dispatch_clicks(wait_until_idle(page), "choose-a", "choose-b")
        yield wait_until_idle(page)
        page.close()


@pytest.fixture
def probe_paths(page, tmp_path):
    paths = add_probe_section(tmp_path)
    expect(page.get_by_test_id("probe")).to_have_text("initial")
    wait_until_idle(page)
    return paths


@pytest.mark.slow
def test_edits_appear_and_answers_are_kept(page, probe_paths, tmp_path):
    (view, template), probe = probe_paths, page.get_by_test_id("probe")
    # No frozen bundle has colorsys, and sys.platform distinguishes Pyodide from prerendering.
    append_text(view, "import colorsys, sys\nTEXT = sys.platform\n")
    expect(probe).to_have_text("emscripten")
    wait_until_idle(page)
    template.write_text(template.read_text().replace("</p>", " edited</p>"))
    expect(probe).to_have_text("emscripten edited")
    wait_until_idle(page)
    append_text(next(tmp_path.glob("static/css/*.css")), "[data-testid=probe] { order: 7 }")
    expect(probe).to_have_css("order", "7")
    wait_until_idle(page)
    append_text(tmp_path / "static/app.js", "document.body.dataset.edited = 'yes';")
    expect(page.locator("body")).to_have_attribute("data-edited", "yes")
    expect_count(wait_until_idle(page), 2)
    navigate_to(page, "Homework")
    expect(page.get_by_test_id("check-route_features")).to_be_visible()


@pytest.mark.slow
def test_broken_edits_show_errors_until_fixed(page, probe_paths, tmp_path):
    view, template = probe_paths
    for path, broken_source, expected_error in [
        (view, "def view(:", "SyntaxError"),
        (template, '<p data-text="misspelled"></p>', "its view has no “misspelled”"),
        (tmp_path / "static/app.js", "const = ;", "Could not bundle the pages"),
    ]:
        original = path.read_bytes()
        path.write_text(broken_source)
        expect(page.locator("body")).to_contain_text(expected_error)
        path.write_bytes(original)
        expect_count(wait_until_idle(page), 2)


def test_normal_build_has_no_reload_script(files):
    assert [name for name, content in files.items() if b"watch-revision" in content] == []
