"""The boundary between Python and the shim: bindings, generated types and determinism."""

from concurrent.futures import ProcessPoolExecutor
from random import Random

import pytest
from support.samples import simulate_ratings
from support.sections import PREDICTION_CONTROLS, make_answer_events, make_drafts, request_sections

from rater.errors import UserError
from rater.site.bindings import check_bindings
from rater.site.pages import PAGES
from rater.site.render import get_page_sections
from rater.site.typescript import DECLARATIONS_PATH, generate_declarations


@pytest.mark.parametrize(
    ("markup", "expected_error"),
    [
        ('<b data-text="chnge"></b>', "no “chnge”"),
        ('<b data-if="!current_pair.a.trns"></b>', "no “trns”"),
        ('<b data-set="title:change --x:queue.size"></b>', "no “size”"),
        ('<b data-widget="room:current_pair.c"></b>', "no “c”"),
        ('<b data-text="current_pair.a"></b>', "no text or number"),
        ('<b data-text="shim.lodaing"></b>', "no “lodaing”"),
        ('<p data-each="change"></p>', "no “0”"),
        ('<p data-each="queue.pairs"><template><b data-text="2"></b></template></p>', "no “2”"),
        ('<p data-section="rate.history.class_code"><b data-text="change"></b></p>', "no “change”"),
    ],
)
def test_an_invalid_binding_fails_the_build(markup, expected_error):
    valid_markup = (
        '<b data-text="current_pair.a.turns"></b><input data-set="value:queue.cards.EE.summary">'
    )
    assert check_bindings("x", f'<div data-section="rate.question">{valid_markup}</div>') == {
        "rate.question": True
    }
    with pytest.raises(UserError, match=expected_error):
        check_bindings("x", f'<div data-section="rate.question">{markup}</div>')


def test_the_typescript_declarations_are_current():
    committed_text = DECLARATIONS_PATH.read_text(encoding="utf-8")
    assert committed_text == generate_declarations(), "Run `python -m rater.site.typescript`."


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_a_new_process_gives_the_same_response(page):
    sections, frames = list(get_page_sections(page)), {}
    log = make_answer_events(simulate_ratings(9, Random(0)))
    log += make_drafts(dict.fromkeys(PREDICTION_CONTROLS, "yes"))
    # Like a new worker, each task's process starts with empty caches.
    with ProcessPoolExecutor(max_workers=1, max_tasks_per_child=1) as executor:
        for _ in range(3):
            response = request_sections(sections, log, frames=frames)
            assert request_sections(sections, log, frames=frames) == response
            assert (
                executor.submit(request_sections, sections, log, frames=frames).result() == response
            )
            if not response["effects"]["frames"]:
                break
            frames |= response["effects"]["frames"]
