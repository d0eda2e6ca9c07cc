"""The SCORM package, in scorm-again and in a mock of Moodle."""

import io
import json
import zlib
from base64 import b64decode, b64encode
from pathlib import Path
from random import Random
from xml.etree import ElementTree
from zipfile import ZipFile

import pytest
import support.page_actions
from playwright.sync_api import expect
from support.page_actions import (
    click_buttons,
    dispatch_clicks,
    expect_count,
    play_story,
    read_features,
    read_value,
    read_weights,
    wait_until_idle,
)
from support.samples import ENVIRONMENT, VERSION_1
from support.sections import make_drafts, make_event, make_press

from rater.site import formats
from rater.site.config import read_config
from rater.site.toolchain import fetch_npm_package
from rater.state.class_codes import decode_code, encode_code

STATUS, SCORE, RECORD = "cmi.core.lesson_status", "cmi.core.score.raw", "cmi.suspend_data"
UNSENT_WARNING = "has not received it yet"

# scorm-again, an independent implementation of the standard.
LMS = b"""<link rel=icon href=data:,><script src=lms.js></script><script>
API = new Scorm12API({logLevel: 5});
API.loadFromJSON(JSON.parse(sessionStorage.record ?? "{}"), "cmi");
API.on("LMSCommit", () => sessionStorage.record = JSON.stringify(
  {suspend_data: API.cmi.suspend_data, core: {lesson_status: API.cmi.core.lesson_status}}));
API.on("LMSFinish", () => sessionStorage.finished = "yes");
</script><iframe src=index.html width=1200 height=600></iframe>"""

# The geometry of Moodle's player in a viewport 1,366 pixels wide.
MOODLE_PLAYER = b"""<!doctype html><link rel=icon href=data:,><script src=moodle.js></script>
<nav style="position: fixed; inset: 0 0 auto; height: 60px; background: white"></nav>
<iframe width=714 height=680 style="margin: 280px 0 100px; border: 0"></iframe>
<script>document.querySelector("iframe").src = "index.html" + location.search</script>"""


@pytest.fixture(scope="module")
def package():
    return formats.build_scorm_package(formats.BuildConfig(read_config(None)))["rater-scorm.zip"]


@pytest.fixture
def page(package, serve, context):
    archive = ZipFile(io.BytesIO(package))
    files = {name: archive.read(name) for name in archive.namelist()}
    files |= {
        "blank.html": b"<link rel=icon href=data:,>",
        "lms.html": LMS,
        "lms.js": (fetch_npm_package("scorm-again") / "dist/scorm12.min.js").read_bytes(),
        "moodle.html": MOODLE_PLAYER,
        "moodle.js": Path(support.page_actions.__file__).with_name("moodle.js").read_bytes(),
    }
    page = context.new_page()
    page.host = serve(files)
    return page


def launch_moodle(page, query="", database=None):
    """Open the package in the mock, after replacing its database if `database` is given."""
    if database is not None:
        exit_activity(page)
        page.evaluate("text => { sessionStorage.database = text }", json.dumps(database))
    page.goto(f"{page.host.url}moodle.html?{query}")
    return page.frame_locator("iframe")


def read_database(page):
    return json.loads(page.evaluate("sessionStorage.database"))


def exit_activity(page):
    page.goto(page.host.url + "blank.html")


def set_hidden(page, is_hidden):
    page.frames[1].evaluate(
        """value => {
            Object.defineProperty(document, "hidden", {value, configurable: true});
            dispatchEvent(new Event("visibilitychange"));
        }""",
        is_hidden,
    )


def open_page(page, name):
    page.frames[1].evaluate("name => { location.hash = name }", name)
    page.frames[1].locator(f"html[data-current-page={name}]").wait_for(state="attached")
    return wait_until_idle(page.frame_locator("iframe"))


def get_responses(database):
    """Return each interaction's response by its id, in index order."""
    count = sum(name.endswith(".id") for name in database)
    prefixes = [f"cmi.interactions.{index}" for index in range(count)]
    return {database[f"{p}.id"]: database.get(f"{p}.student_response") for p in prefixes}


def encode_record(events):
    """An independent encoder of version 3 records."""
    timestamps = [int(stored["id"][:9], 36) for stored in events]
    deltas = [after - before for before, after in zip([0, *timestamps], timestamps, strict=False)]
    bodies = [{**stored, "id": stored["id"][9:]} for stored in events]
    text = json.dumps([deltas, bodies], separators=(",", ":"))
    return "3:" + b64encode(zlib.compress(text.encode(), wbits=-15)).decode()


def test_the_manifest_lists_every_file_and_its_schemas_are_beside_it(package):
    archive = ZipFile(io.BytesIO(package))
    manifest = ElementTree.fromstring(archive.read("imsmanifest.xml"))
    assert manifest.find(".//{*}schemaversion").text == "1.2"
    listed_names = {file.get("href") for file in manifest.findall(".//{*}file")}
    locations = manifest.get("{http://www.w3.org/2001/XMLSchema-instance}schemaLocation").split()
    for namespace, name in zip(locations[::2], locations[1::2], strict=True):
        assert f'targetNamespace="{namespace}"'.encode() in archive.read(name)
    schema_names = {"ims_xml.xsd", *locations[1::2]}
    assert len(schema_names) == 4
    assert set(archive.namelist()) == {"imsmanifest.xml", *listed_names, *schema_names}
    assert b"IMS Global Learning Consortium" in archive.read("third-party-notices.txt")
    assert len(package) < 8_000_000


def test_the_package_completes_and_resumes_in_scorm_again(page):
    page.goto(page.host.url + "lms.html")
    frame = page.frame_locator("iframe")
    dispatch_clicks(frame, *["choose-a", "choose-b", "choose-tie"] * 3, "skip")
    assert read_value(frame, "answer-count") == 9
    assert page.evaluate("API.cmi.core.lesson_status") == "incomplete"
    expect(frame.get_by_test_id("lms-complete")).to_be_hidden()
    dispatch_clicks(frame, *["choose-a"] * 11)
    expected = read_weights(frame), read_features(frame, "choose-a")
    expect(frame.get_by_test_id("lms-complete")).to_be_visible()
    interaction = page.evaluate("API.renderCMIToJSONObject().cmi.interactions[0]")
    assert len(decode_code(ENVIRONMENT, interaction["student_response"]).ratings) == 20
    open_page(page, "compare")
    assert page.evaluate("sessionStorage.finished") is None
    page.reload()
    assert (read_weights(frame), read_features(frame, "choose-a")) == expected
    assert page.evaluate("[sessionStorage.finished, localStorage.length]") == ["yes", 0]
    click_buttons(frame, "reset")
    expect_count(frame, 0)
    assert page.evaluate("API.cmi.core.lesson_status") == "completed"


def test_an_undo_while_python_restarts_loses_no_other_work(page):
    frame = launch_moodle(page)
    dispatch_clicks(frame, *["choose-a"] * 5)
    open_page(page, "compare").get_by_label("It rises").check()
    open_page(page, "rate")
    page.workers[0].evaluate("setTimeout(close)")
    click_buttons(frame, "undo")
    assert read_value(launch_moodle(page), "answer-count") == 4
    expect(open_page(page, "compare").get_by_label("It rises")).to_be_checked()


def test_answers_given_while_python_loads_complete_on_the_next_page(page):
    page.host.gate.clear()
    frame = launch_moodle(page)
    dispatch_clicks(frame, *["choose-a"] * 10)
    frame.locator("a.next-page").click()
    expect(frame.locator("h1")).to_contain_text("How good is this route")
    page.host.gate.set()
    expect(frame.get_by_test_id("lms-complete")).to_be_visible()
    assert read_database(page)[STATUS] == "completed"


@pytest.mark.parametrize(
    "failure", ["moodle.failNextCommitWith = 'completed'", "moodle.isOffline = true"]
)
def test_the_grade_arrives_after_a_failed_commit(page, failure):
    frame = launch_moodle(page)
    dispatch_clicks(frame, *["choose-a"] * 9)
    wait_until_idle(frame)
    page.evaluate(failure)
    dispatch_clicks(frame, "choose-b")
    expect(frame.get_by_text(UNSENT_WARNING)).to_be_in_viewport()
    assert read_database(page)[STATUS] == "incomplete"
    expect(frame.get_by_test_id("lms-complete")).to_be_hidden()
    page.evaluate("moodle.isOffline = false")
    expect(frame.get_by_test_id("lms-complete")).to_be_in_viewport()
    expect(frame.get_by_test_id("not-saving")).to_be_hidden()
    database = read_database(page)
    assert [database[name] for name in (STATUS, SCORE, "cmi.core.exit")] == [
        "completed",
        "100",
        "suspend",
    ]
    assert len(decode_code(ENVIRONMENT, get_responses(database)["class-code-1"]).ratings) == 10
    assert page.evaluate("moodle.blockedEvents") == []

    # A beacon that is lost while the tab is hidden is sent again when it is shown.
    page.evaluate("moodle.isOffline = true")
    dispatch_clicks(frame, "choose-a")
    set_hidden(page, True)
    wait_until_idle(frame)
    page.evaluate("moodle.isOffline = false")
    set_hidden(page, False)
    page.wait_for_function(
        "([name, record]) => moodle.readDatabase()[name]?.trim() !== record",
        arg=[RECORD, database[RECORD]],
    )
    assert read_value(launch_moodle(page), "answer-count") == 11


def test_a_preview_stores_no_grade_completion_or_work(page):
    frame = launch_moodle(page, "mode=browse")
    dispatch_clicks(frame, *["choose-a"] * 10)
    expect(wait_until_idle(frame).get_by_text("This is a preview")).to_be_visible()
    exit_activity(page)
    database = read_database(page)
    database.pop("cmi.core.session_time", None)
    assert database == {STATUS: "browsed"}


@pytest.mark.slow
def test_leaving_at_the_results_records_the_grade_and_next_is_always_in_view(page):
    query = "start=story&check=on"
    frame = launch_moodle(page, query)

    def check_step(step):
        if step == "marks":
            raise StopIteration
        expect(frame.get_by_test_id("story-next")).to_be_in_viewport(ratio=1)
        assert frame.locator(".step h1").bounding_box()["y"] >= 60  # below the navigation bar
        assert SCORE not in read_database(page)

    def choose_answer(frame):
        return "check-option-1" if frame.get_by_role("radio").count() else "choose-a"

    with pytest.raises(StopIteration):
        play_story(frame, choose_answer, check_step)
    assert not any("student_" in name for name in page.evaluate("moodle.readNames"))
    exit_activity(page)
    database = read_database(page)
    assert (database[STATUS], database[SCORE]) == ("completed", "40")
    *choices, code = get_responses(database).values()
    assert choices == ["b"] * 10
    assert decode_code(ENVIRONMENT, code).class_fields.after == [1] * 5
    expect(wait_until_idle(launch_moodle(page, query)).locator(".step-marks")).to_be_visible()
    exit_activity(page)
    assert get_responses(read_database(page)) == get_responses(database)


def test_sixty_steps_on_scores_survive_a_relaunch(page):
    wait_until_idle(launch_moodle(page))
    frame = open_page(page, "scores")
    page.frames[1].evaluate("""() => {
        for (let n = 0; n < 60; n++) document.querySelector("[data-testid=fit-step]").click();
    }""")
    expect(frame.get_by_text("60 steps", exact=True)).to_be_visible()
    wait_until_idle(launch_moodle(page))
    expect(open_page(page, "scores").get_by_text("60 steps", exact=True)).to_be_visible()


def test_a_version_1_record_is_migrated(page):
    sample = VERSION_1["scorm"]
    for database in ({RECORD: sample["record"]}, None):  # before and after migration
        frame = wait_until_idle(launch_moodle(page, database=database))
        assert read_weights(frame) == pytest.approx(sample["weights"])
        assert [list(read_features(frame, f"choose-{side}")) for side in "ab"] == sample["next"]
    click_buttons(frame, "simulate-10")
    assert read_value(frame, "answer-count") == 20


def test_a_long_code_is_split_and_its_unused_chunks_are_cleared(page):
    rng = Random(0)
    ratings = [(*rng.sample(ENVIRONMENT.names, 2), 1.0) for _ in range(250)]
    stored = make_event(
        "routes",
        "resume",
        code=encode_code(ENVIRONMENT, 0, "x", ratings),
        edits={},
        learner="x",
        next=0,
    )
    wait_until_idle(launch_moodle(page, database={RECORD: encode_record([stored])}))
    exit_activity(page)
    first, *later = get_responses(read_database(page)).values()
    assert later
    assert all(chunk.startswith("~") for chunk in later)
    assert decode_code(ENVIRONMENT, "".join([first, *later]).replace("~", "")).ratings == ratings
    frame = wait_until_idle(launch_moodle(page))
    dispatch_clicks(frame, "reset", "choose-a")
    wait_until_idle(frame)
    exit_activity(page)
    code, *unused = get_responses(read_database(page)).values()
    assert (len(decode_code(ENVIRONMENT, code).ratings), unused) == (1, [""] * len(later))


@pytest.mark.parametrize("can_compact", [True, False])
def test_a_record_at_the_limit_is_compacted_or_warns_and_keeps_what_it_holds(page, can_compact):
    noise = b64encode(Random(0).randbytes(2900)).decode()
    events = make_drafts({"note": noise})
    if can_compact:
        events = [make_press("other", "note", noise), make_event("other", "reset")]
    frame = wait_until_idle(launch_moodle(page, database={RECORD: encode_record(events)}))
    dispatch_clicks(frame, *["choose-a", "choose-b"] * 5)
    expect(frame.get_by_test_id("lms-complete")).to_be_visible()
    expect(frame.get_by_text("Storage is full")).to_be_visible(visible=not can_compact)
    assert read_database(page)[SCORE] == "100"
    if can_compact:
        assert read_value(launch_moodle(page), "answer-count") == 10
    else:
        record = read_database(page)[RECORD]
        assert noise.encode() in zlib.decompress(b64decode(record[2:]), wbits=-15)
