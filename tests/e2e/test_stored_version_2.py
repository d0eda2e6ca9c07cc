"""Everything that commit d63f765 stored loads without loss.

support/version-2.json holds what its pages wrote and then showed. Never change that file.
"""

import io
from zipfile import ZipFile

from playwright.sync_api import expect
from support.page_actions import click_buttons, navigate_to, seed_storage, wait_until_idle
from support.samples import VERSION_2
from support.snapshot import read_snapshot

from rater.site import formats
from rater.site.config import read_config

LMS_PAGE = b"""<link rel=icon href=data:,><script>
API = {
  LMSInitialize: () => "true",
  LMSCommit: () => "true",
  LMSFinish: () => "true",
  LMSGetLastError: () => "0",
  LMSGetValue: (name) => sessionStorage[name] ?? "",
  LMSSetValue: (name, value) => (sessionStorage[name] = value, "true"),
};
</script><iframe src=index.html width=1200 height=600></iframe>"""


def assert_snapshot(page, expected):
    actual = read_snapshot(page)
    assert {name: actual.get(name) for name in expected} == expected
    expect(page.get_by_test_id("not-saving")).to_be_hidden()


def test_local_storage_of_two_users(context, open_page, host):
    seed_storage(context, VERSION_2["storage"])
    page = open_page("?check=on")
    assert_snapshot(page, VERSION_2["second_pupil"])
    click_buttons(page, "earlier-work")
    page.get_by_role("button", name="Bring it back").click()
    for label, expected in VERSION_2["pages"].items():
        if label == "Story":
            page.locator("nav a[data-page=story]").click()
        else:
            navigate_to(page, label)
        assert_snapshot(page, expected)
    expect(navigate_to(page, "Homework").locator(".done:visible")).to_have_count(1)
    navigate_to(page, "Your data").reload()  # after any migration of the opened options file
    assert "ann@school.example" not in wait_until_idle(page).evaluate(
        "JSON.stringify(localStorage)"
    )
    for title, expected_csv in VERSION_2["own_tables"].items():
        wait_until_idle(page).get_by_role("button", name=title, exact=True).click()
        expect(page.locator("#export textarea")).to_have_value(expected_csv)
    for path, expected in VERSION_2["links"].items():
        page.goto(host.url + path)
        assert_snapshot(page, expected)


def test_work_link_and_bot_link(open_page, host):
    page = open_page(VERSION_2["work_link"])
    for label in ("Scores", "Rate", "Chatbot", "Your data"):
        assert_snapshot(navigate_to(page, label), VERSION_2["pages"][label])
    expect(page.locator("#export textarea")).to_have_value(VERSION_2["own_tables"]["trips.csv"])
    page.goto(host.url + VERSION_2["bot_link"]["path"])
    assert (
        wait_until_idle(page).locator(".portrait").inner_text() == VERSION_2["bot_link"]["portrait"]
    )


def test_full_and_summarised_scorm_records(context, serve):
    package = formats.build_scorm_package(formats.BuildConfig(read_config(None)))["rater-scorm.zip"]
    archive = ZipFile(io.BytesIO(package))
    files = {name: archive.read(name) for name in archive.namelist()}
    host = serve({**files, "lms.html": LMS_PAGE, "blank.html": b"<link rel=icon href=data:,>"})
    for sample in VERSION_2["scorm"].values():
        page = context.new_page()
        page.goto(host.url + "blank.html")
        page.evaluate(
            "values => { Object.assign(sessionStorage, values) }",
            {"cmi.suspend_data": sample["record"], "cmi.core.lesson_status": sample["status"]},
        )
        page.goto(host.url + "lms.html")
        for _ in range(2):  # as it was stored, then as this version stores it
            frame = wait_until_idle(page.frame_locator("iframe"))
            for name, expected in sample["pages"].items():
                page.frames[1].evaluate("name => { location.hash = name }", name)
                frame.locator(f"html[data-current-page={name}]").wait_for(state="attached")
                assert_snapshot(frame, expected)
            page.reload()
        assert page.evaluate("sessionStorage['cmi.core.lesson_status']") == sample["status"]
