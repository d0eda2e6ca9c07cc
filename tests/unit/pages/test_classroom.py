import csv
from itertools import pairwise
from random import Random

import pytest
from hypothesis import given, strategies as st
from support.samples import ENVIRONMENT, make_class_codes, make_room, simulate_ratings
from support.sections import get_view, request_sections

from rater import fit
from rater.core.chatbot.task import ReplyTask
from rater.core.gridworld.rooms import HALL
from rater.core.reward_model.clustering import find_clusters
from rater.core.reward_model.rater_agreement import (
    compute_pairwise_agreement,
    count_shared_votes,
    rank_divisive_pairs,
)
from rater.core.task import build_comparisons
from rater.errors import UserError
from rater.pages.common.route_environment import get_environment
from rater.state.class_codes import (
    ClassCodeFields,
    decode_code,
    encode_code,
    is_valid_code,
    replace_name,
)
from rater.state.room_format import format_room

CODES = make_class_codes(6, 20)
CHOICES = st.sampled_from([0.0, 0.5, 1.0])
HALL_ENVIRONMENT, CUSTOM_ENVIRONMENT = get_environment(HALL), get_environment(make_room(8))
HALL_CODE = encode_code(HALL_ENVIRONMENT, 0, "x", [(*HALL_ENVIRONMENT.get_seeded_pair(0, 0), 1.0)])


def get_report(text):
    """Return the code input view for `text`, with the robot view under "robot"."""
    reply = request_sections(["classroom.code_input", "classroom.robot"], controls={"codes": text})
    code_input, robot = reply["views"].values()
    return {**code_input, "robot": robot}


def get_gradebook(text):
    return get_view("classroom.assessment.gradebook", controls={"codes": text})


def get_names_by_suffix(text):
    return {row["label"][1:]: row["name"] for row in get_gradebook(text)["rows"]}


def get_suffix(code):
    return code.replace("-", "")[-4:]


def make_code(learner_id, rng, environment=ENVIRONMENT, reply_choices=None):
    """Return a format 2 code. All answers are random, except for `reply_choices`."""
    choices = reply_choices or [rng.choice([0.0, 1.0]) for _ in range(12)]
    replies = [(*ReplyTask().get_seeded_pair(0, n), choice) for n, choice in enumerate(choices)]
    before, after = (rng.choices(range(4), k=5) for _ in range(2))
    routes = simulate_ratings(8, rng, environment=environment)
    class_fields = ClassCodeFields(1, replies, before, after)
    return encode_code(environment, 0, str(learner_id), routes, class_fields)


@given(st.sampled_from([0, 1, 999_999]), st.text(), st.data())
def test_codes_round_trip(seed, learner_id, data):
    pair = st.integers(0, 40).map(lambda n: ENVIRONMENT.get_seeded_pair(seed, n)) | st.tuples(
        st.sampled_from(ENVIRONMENT.names), st.sampled_from(ENVIRONMENT.names)
    )
    answers = [(*p, c) for p, c in data.draw(st.lists(st.tuples(pair, CHOICES)))]
    code = encode_code(ENVIRONMENT, seed, learner_id, answers)
    lookalike = code.replace("0", "O").replace("1", "l")
    for typed in (code, code.lower(), code.replace("-", ""), lookalike):
        assert decode_code(ENVIRONMENT, typed)[1:3] == (seed, answers)


def test_30_ratings_fit_in_40_characters():
    assert len(encode_code(ENVIRONMENT, 0, "x", simulate_ratings(30, Random(0)))) <= 40


@given(st.sampled_from([0, 877]), st.integers(0, 10**6), st.data())
def test_class_codes_round_trip(seed, revision, data):
    def draw_ratings(task):
        samples = data.draw(st.lists(st.tuples(st.integers(0, 25), CHOICES), max_size=40))
        return [(*task.get_seeded_pair(seed, n), choice) for n, choice in samples]

    assessment_answers = st.just([]) | st.lists(st.integers(0, 3), min_size=5, max_size=5)
    routes = draw_ratings(ENVIRONMENT)
    class_fields = ClassCodeFields(
        revision,
        draw_ratings(ReplyTask()),
        data.draw(assessment_answers),
        data.draw(assessment_answers),
    )
    decoded = decode_code(ENVIRONMENT, encode_code(ENVIRONMENT, seed, "x", routes, class_fields))
    assert (decoded.seed, decoded.ratings, decoded.class_fields) == (seed, routes, class_fields)


@pytest.mark.parametrize(
    "code",
    [CODES[0], make_code(0, Random(0)), replace_name(make_code(0, Random(0)), "Zoë")],
    ids=["R1", "R2", "R3"],
)
def test_every_single_edit_typo_is_rejected(code):
    code = code.replace("-", "")
    typos = [
        code[:i] + c + code[i + 1 :]
        for i in range(len(code))
        for c in "0123456789ABCDEFGHJKMNPQRSTVWXYZ"
    ]
    typos += [code[:i] + b + a + code[i + 2 :] for i, (a, b) in enumerate(pairwise(code))]
    typos += [code[:i] + code[i + 1 :] for i in range(len(code))]
    for typo in set(typos) - {code}:
        assert not is_valid_code(typo)
        with pytest.raises(UserError, match="mistyped"):
            decode_code(ENVIRONMENT, typo)


def test_pooled_weights_fit_all_ratings_in_any_order():
    ratings = [answer for code in CODES for answer in decode_code(ENVIRONMENT, code).ratings]
    report = get_report("\n".join(CODES))
    assert [bar["value"] for bar in report["robot"]["weights"]] == pytest.approx(
        fit(build_comparisons(ENVIRONMENT, ratings)).weights
    )
    assert get_report("\n".join(reversed(CODES))) == report


@pytest.mark.parametrize(
    "line",
    [
        "[09:14] Richardson-Williams: mine is {}!",
        '2027-01-02 09:14,"{}",yes',
        "*{}*\t7b",
        "_{}_ 🙂",
    ],
)
def test_codes_are_found_in_chats_and_spreadsheets(line):
    assert get_report("\r\n".join(line.format(code) for code in CODES)) == get_report(
        " ".join(CODES)
    )


def test_invalid_codes_are_reported_and_valid_codes_are_used():
    superseded = encode_code(ENVIRONMENT, 0, "1", decode_code(ENVIRONMENT, CODES[1]).ratings[:5])
    truncated, duplicate, bad_prefix = CODES[0][:-2], CODES[2].lower(), "T" + CODES[3][1:]
    lines = [truncated, HALL_CODE, superseded, *CODES, duplicate, bad_prefix, "hello"]
    report = get_report("\n".join(lines))
    assert report["robot"] == get_report("\n".join(CODES))["robot"]
    expected = [
        "separate class",
        "no code: 12 (“hello”)",
        "Line 1 (“R",
        "another room",
        "pupil on line 5",
    ]
    assert all(text in warning for text, warning in zip(expected, report["warnings"], strict=True))


def test_agreement_and_the_most_divisive_pair():
    votes = count_shared_votes(
        [[(0, 1, 1), (2, 3, 1)], [(1, 0, 0), (2, 3, 0)], [(2, 3, 0), (4, 5, 1)]]
    )
    assert compute_pairwise_agreement(votes) == 2 / 4
    assert rank_divisive_pairs(votes) == [(2, 3)]
    assert rank_divisive_pairs(count_shared_votes([[(0, 1, 1)]] * 2)) == []


def test_a_pasted_link_sets_the_room():
    report = get_report(
        f"Start here: https://a.example/index.html?answers={CODES[0]}&room=hall.\n{HALL_CODE}"
    )
    assert (report["robot"]["room"], report["studentCount"], report["warnings"]) == (
        list(HALL),
        1,
        [],
    )


def test_code_count_is_limited():
    assert "limit" in get_report("R1-X " * 4000)["warnings"][0]


def wrap_code(code, rng, separator="\n"):
    split_index = rng.randrange(2, len(code))
    return code[:split_index] + separator + code[split_index:]


LAYOUTS = {
    "a dash and a name": lambda code, name, _: f"{code} - {name}",
    "a tight dash": lambda code, name, _: f"{code}-{name}",
    "a long dash": lambda code, name, _: f"{code}—{name}",
    "brackets": lambda code, name, _: f"{code} ({name})",
    "wrapped": lambda code, name, rng: f"{name}: {wrap_code(code, rng)}",
    "wrapped, then a name": lambda code, name, rng: f"{wrap_code(code, rng, '\r\n')} {name}",
    "wrapped in an email": lambda code, name, rng: f"> {name} {wrap_code(code, rng, '\n> ')}",
    "spaces": lambda code, name, _: f"{name} {code.replace('-', ' ').lower()}",
    "spaces, then a name": lambda code, name, _: f"{code.replace('-', ' - ')} {name}",
    "a space after each": lambda code, name, _: f"{name}: {' '.join(code)}",
    "no hyphens": lambda code, name, _: f"3. {name} {code.replace('-', '')}",
    "a phone's chat": lambda code, name, _: f"04/01/2027, 09:14 - {name}: mine is {code}, I think",
    "a video call": lambda code, name, _: f"09:14:02 From {name} to Everyone:\n\t{code}",
    "a heading": lambda code, name, _: f"{name} 9:14 AM\nmy code: {code}",
    "a time below": lambda code, name, _: f"{name}\n9:15 AM\ndone {code}",
    "a message between": lambda code, name, _: f"[09:15] {name}\nsorry miss\n{code}",
    "a day too": lambda code, name, _: f"{name} — Today at 09:14\nFinished {code}",
    "a form's export": lambda code, name, _: f'2027-01-04 09:14,a@b.example,"{name}",{code}',
    "cells": lambda code, name, _: f"{code}\t{name}",
}
NAMES = ["Sam", "Zoë O’Neil", "Richardson-Williams", "李雷", "Amara", "Ben K", "Priya Patel"]


@pytest.mark.parametrize("layout", [*LAYOUTS, "mixed"])
def test_codes_are_found_in_any_layout_and_only_embedded_names_are_used(layout):
    rng = Random(layout)
    names = [rng.choice(["", *NAMES]) for _ in range(40)]
    names_by_code = {replace_name(make_code(n, rng), name): name for n, name in enumerate(names)}
    text = "\n".join(
        (LAYOUTS.get(layout) or rng.choice(list(LAYOUTS.values())))(code, rng.choice(NAMES), rng)
        for code in names_by_code
    )
    expected = {get_suffix(code): name for code, name in names_by_code.items()}
    assert get_names_by_suffix(text) == expected
    warnings = get_view("classroom.code_input", controls={"codes": text})["warnings"]
    assert all("no code" in warning for warning in warnings)


@pytest.mark.parametrize(
    "link",
    [
        "https://meet.example/?room=maths",
        "https://a.example/story.html?room=ha",
        "https://a.example/story.html?room=gap",
        "https://a.example/story.html?room=" + format_room(CUSTOM_ENVIRONMENT.room)[:25],
        "https://a.example/story.html?room=" + format_room(CUSTOM_ENVIRONMENT.room)[:-9],
        "https://a.example/story.html?room=RB",
        "https://a.example/story.html?bot="
        + encode_code(ReplyTask(), 0, "x", [(*ReplyTask().get_seeded_pair(0, 0), 1)]),
    ],
)
@pytest.mark.parametrize(
    "environment",
    [ENVIRONMENT, HALL_ENVIRONMENT, CUSTOM_ENVIRONMENT],
    ids=["lesson", "hall", "custom"],
)
def test_room_is_inferred_from_codes_despite_other_links(environment, link):
    codes = [make_code(n, Random(n), environment) for n in range(3)]
    room_link = f"https://a.example/story.html?room={format_room(environment.room)}"
    report = get_report(
        "\n".join([link, room_link if environment is CUSTOM_ENVIRONMENT else "", *codes])
    )
    assert (report["studentCount"], report["robot"]["room"]) == (3, list(environment.room))
    assert all("no code" in warning for warning in report["warnings"])


def test_later_line_wins_between_format_1_codes_of_equal_length():
    *unchanged, (a, b, chose_a) = decode_code(ENVIRONMENT, CODES[0]).ratings
    corrected = encode_code(ENVIRONMENT, 0, "0", [*unchanged, (a, b, 1 - chose_a)])
    assert get_names_by_suffix(f"Sam: {CODES[0]}\n{corrected}") == {get_suffix(corrected): ""}


def test_names_are_not_formulas_in_the_csv():
    formulas, others = ["=1+cmd", "@SUM(A1)", "+A1"], ["<b>Sam</b>", 'Jo "JJ" Li']
    names = formulas + others
    text = "\n".join(replace_name(make_code(n, Random(n)), name) for n, name in enumerate(names))
    assert set(get_names_by_suffix(text).values()) == set(names)
    rows = csv.DictReader(get_gradebook(text)["csv"].splitlines())
    assert {row["name"] for row in rows} == {f"'{name}" for name in formulas} | set(others)


def test_csv_headings_are_stable_and_format_1_has_empty_assessment_columns():
    [row] = csv.DictReader(get_gradebook(CODES[0])["csv"].split())
    assert ",".join(row) == (
        "name,code,simulated,before,after,gain,before1,before2,before3,before4,before5,"
        "after1,after2,after3,after4,after5,replies,camp,routes,length,near_wall,turns"
    )
    assert (row["before"], row["after1"], row["routes"]) == ("", "", "20")


def simulate_raters(rng, probabilities):
    """`probabilities[rater][pair]` is the probability of choosing A."""
    return [
        [(f"a{pair}", f"b{pair}", float(rng.random() < p)) for pair, p in enumerate(row)]
        for row in probabilities
    ]


def test_identical_raters_rarely_form_clusters():
    rng = Random(0)
    results = [
        find_clusters(
            simulate_raters(rng, [[rng.random() for _ in range(12)]] * rng.choice([6, 12, 30]))
        )
        for _ in range(200)
    ]
    assert None not in results
    assert sum(map(bool, results)) <= 10


@pytest.mark.parametrize("sizes", [(3, 3), (15, 15), (24, 6), (4, 2)])
def test_planted_clusters_are_recovered(sizes):
    rng, noise = Random(0), 0.05 if sum(sizes) > 6 else 0
    first, second = [noise] * 12, [1 - noise] * 7 + [noise] * 5
    expected = [list(range(sizes[0])), list(range(sizes[0], sum(sizes)))]
    for _ in range(10):
        assert (
            find_clusters(simulate_raters(rng, [first] * sizes[0] + [second] * sizes[1]))
            == expected
        )


def test_bots_view_shows_only_detected_clusters():
    def get_bots_view(choice_lists):
        codes = [make_code(n, Random(n), reply_choices=c) for n, c in enumerate(choice_lists)]
        return get_view("classroom.chatbot.bots", controls={"codes": " ".join(codes)})

    first, second = [1.0, 0.0] * 6, [0.0, 1.0] * 6
    too_few, unanimous = get_bots_view([first] * 2 + [second] * 2), get_bots_view([first] * 8)
    assert (len(too_few["bots"]), "at least 6" in too_few["summary"]) == (1, True)
    assert (len(unanimous["bots"]), "No clear camps" in unanimous["summary"]) == (1, True)
    pooled, majority, minority = get_bots_view([first] * 5 + [second] * 3)["bots"]
    assert [bot["size"] for bot in (pooled, majority, minority)] == [8, 5, 3]
    [minority_alone] = get_bots_view([second] * 3)["bots"]
    assert minority["character"] == minority_alone["character"] != majority["character"]
