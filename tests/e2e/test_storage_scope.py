"""Which URLs share a log: copies of the site on one origin, and spellings of one room."""

import json
from urllib.parse import quote

from playwright.sync_api import expect
from support.page_actions import (
    click_buttons,
    dispatch_clicks,
    navigate_to,
    read_value,
    seed_storage,
    wait_until_idle,
)
from support.samples import VERSION_2
from support.sections import make_event

from rater.core.gridworld.rooms import HALL
from rater.site import formats
from rater.site.config import read_config


def get_answer_count(page, url):
    page.goto(url)
    return read_value(page, "answer-count")


def test_copies_on_one_origin_share_nothing(serve, files, context):
    copies = {f"{copy}/{name}": content for copy in "ab" for name, content in files.items()}
    single_file = formats.build_single_file(formats.BuildConfig(read_config(None)))["rater.html"]
    url = serve({**copies, "one.html": single_file, "two.html": single_file}).url
    first, second = context.new_page(), context.new_page()
    first.goto(url + "a/class.html")
    first.get_by_test_id("codes").fill("Amara")
    dispatch_clicks(navigate_to(wait_until_idle(first), "Rate"), "choose-a", "choose-b")
    assert get_answer_count(second, url + "b/index.html") == 0
    dispatch_clicks(second, "choose-a", "reset")
    expect(navigate_to(second, "Class").get_by_test_id("codes")).to_have_value("")
    click_buttons(second, "start-fresh")
    assert get_answer_count(first, url + "a/index.html") == 2
    expect(first.get_by_test_id("earlier-work")).to_be_hidden()
    assert get_answer_count(first, url + "one.html") == 0
    dispatch_clicks(first, "choose-a")
    assert get_answer_count(first, url + "two.html") == 0
    assert get_answer_count(first, url + "one.html") == 1


def test_every_copy_inherits_unscoped_keys_and_changes_only_its_own(serve, files, context):
    seed_storage(context, VERSION_2["storage"])
    copies = {f"{copy}/{name}": content for copy in "ab" for name, content in files.items()}
    url, page = serve(copies).url, context.new_page()
    assert get_answer_count(page, url + "a/index.html") == 2
    click_buttons(page, "reset", "earlier-work")
    page.get_by_role("button", name="Bring it back").click()
    navigate_to(page, "Class").get_by_test_id("codes").fill("")
    assert (
        wait_until_idle(page).evaluate("({...localStorage})").items()
        >= VERSION_2["storage"].items()
    )

    assert get_answer_count(page, url + "b/index.html") == 2
    dispatch_clicks(page, "choose-a")
    # A third copy, which still runs d63f765, resets the same user and then starts another.
    reset = {**make_event("routes", "reset"), "id": "zzzzzzzzz-other"}
    reset_key = f"rater:2..{VERSION_2['storage']['rater:pupil']}:lesson::{reset['id']}"
    page.evaluate(
        "items => { Object.assign(localStorage, items) }",
        {reset_key: json.dumps(reset), "rater:pupil": "other"},
    )
    assert get_answer_count(page, url + "b/index.html") == 3


def test_spellings_of_one_room_share_a_log(context, host):
    seed_storage(context, {**VERSION_2["storage"], "rater:pupil": ""})
    page = context.new_page()
    # d63f765 stored 3 answers for id 7b in lower case, and 2 for id 8c in upper case with slashes.
    room = "xxxxxx-xR...x-x.x..x-x...Bx-xxxxxx"
    assert get_answer_count(page, f"{host.url}?id=8c&room={room}") == 2
    assert get_answer_count(page, f"{host.url}?id=7b&room={room.upper()}") == 3
    dispatch_clicks(page, "choose-a")
    mixed_spelling = quote("######\n#r…X / x.#..x-#...b#-xxxxxx-")
    assert get_answer_count(page, f"{host.url}?id=7b&room={mixed_spelling}") == 4
    assert get_answer_count(page, f"{host.url}?room={quote('/'.join(HALL))}") == 0
    dispatch_clicks(page, "choose-a")
    assert get_answer_count(page, f"{host.url}?room=Hall") == 1
