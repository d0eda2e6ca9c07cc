import json
import re
from itertools import product
from math import exp, sumprod
from random import Random
from statistics import fmean
from urllib.parse import parse_qsl, urlsplit

import pytest
from support.samples import ENVIRONMENT, ROOT, make_room
from support.sections import get_view, make_press

from rater.core.chatbot.simulated_raters import Taste, choose, perturb_preferences
from rater.core.chatbot.task import parse_reply_id
from rater.core.gridworld.simulated_rater import TRUE_TASTE, ask_person
from rater.pages.common.route_environment import get_environment
from rater.pages.policy.optimal_policy import BETAS
from rater.pages.teach.builder import build_embed_snippet
from rater.pages.teach.form import LESSON_DRAFTS, LESSONS
from rater.site.config import read_config
from rater.site.pages import PAGES_BY_FORMAT
from rater.state.class_codes import decode_code, encode_code
from rater.state.settings import START_PAGES, parse_settings

DEFAULTS = read_config(None)


def get_teach_view(section="builder", site_defaults=(), context=(), **controls):
    defaults = json.dumps(DEFAULTS | dict(site_defaults))
    client_context = {"here": "https://a.example/", "defaults": defaults} | dict(context)
    return get_view(f"teach.{section}", controls=controls, client_context=client_context)


def get_lesson_view(name, section="builder", **controls):
    return get_teach_view(section, **LESSON_DRAFTS | {"ready-lesson": name} | controls)


def parse_query(link):
    return dict(parse_qsl(urlsplit(link).query, keep_blank_values=True))


def get_link_query(**options):
    return parse_query(get_teach_view(**options)["links"]["link"])


def parse_numbers(text):
    return [float(n) for n in re.findall(r"-?\d+(?:\.\d+)?", text.replace("−", "-"))]


def test_link_round_trips_the_settings():
    form = {"room": "\n".join(make_room(8)), "address": "https://b.example/x/teach.html?y"}
    links = get_teach_view(**form, **{"show-quiz": False}, seed="3")["links"]
    assert links["link"].startswith("https://b.example/x/index.html?")
    settings = parse_settings(parse_query(links["link"]))
    assert (settings.room, settings.seed, settings.hide) == (make_room(8), 3, ["quiz"])
    assert settings.id not in links["snippet"] + links["preset"]


def test_address_is_escaped_and_validated():
    assert "<b>" not in get_teach_view(address='https://a.example/"><b>')["links"]["snippet"]
    assert "must start with https" in get_teach_view(address="javascript:alert(1)")["error"]


def test_embedding_guide_contains_the_generated_snippet():
    guide = (ROOT / "docs/embedding.md").read_text(encoding="utf-8")
    assert build_embed_snippet("https://school.example/rater/index.html?id=week3") in guide


def test_storage_id_depends_on_form_and_class_but_not_on_host():
    def get_id(**controls):
        return get_link_query(**controls)["id"]

    assert get_id(seed=4) == get_id(seed=4, address="https://b.example")
    assert get_id(seed=4) == get_id(site_defaults={"seed": "4"})
    assert get_id(**{"class-name": "9 B"}) == get_id(**{"class-name": "9b"})
    ids = {get_id(), get_id(seed=4), get_id(page="chat.html"), get_id(**{"class-name": "9b"})}
    assert len(ids) == 4


def test_storage_ids_are_stable_and_distinct():
    """Students' work is stored under these ids, so they must never change."""
    expected = {
        "short": ["4ca95ef5", "19e07cc9", "933beb19"],
        "full": ["f0c106bc", "bcc5150b", "029b2910"],
        "lab": ["e3400087", "8e43e9a6", "db6fe2d4"],
    }
    for name in LESSONS:
        links = get_lesson_view(name)["links"]
        ids = [re.search(r"id=(\w+)", links[key])[1] for key in ("link", "snippet")]
        assert [*ids, json.loads(links["preset"])["id"]] == expected[name]


@pytest.mark.parametrize(
    ("controls", "expected_hide"),
    [({}, "share"), ({"check": "off"}, None), ({"page": "index.html"}, None)],
)
def test_a_ready_lesson_keeps_the_share_panel_if_its_code_depends_on_it(controls, expected_hide):
    builder = get_lesson_view("full", **controls, **{"show-share": False})
    assert parse_query(builder["links"]["link"]).get("hide") == expected_hide
    assert builder["needsSharePanel"] == (expected_hide is None)


def test_the_question_count_is_offered_only_for_the_rate_page():
    story = get_lesson_view("full", questions="5e")
    assert (story["hasQuestionCount"], story["links"]) == (False, get_lesson_view("full")["links"])
    rate = get_lesson_view("full", questions="5", page="index.html")
    assert (rate["hasQuestionCount"], parse_query(rate["links"]["link"])["questions"]) == (
        True,
        "5",
    )


@pytest.mark.parametrize("remote", [{}, {"room": "gap", "seed": "9", "hide": "nav", "check": "on"}])
def test_link_to_another_copy_overrides_its_defaults(remote):
    local = {"room": "hall", "questions": "5"}
    local_query = get_link_query(site_defaults=local)
    remote_query = get_link_query(site_defaults=local, address="https://b.example")
    assert list(local_query) == ["id"]
    assert parse_settings(remote | remote_query) == parse_settings(local | local_query)


def test_preview_answers_are_appended_to_prepared_answers_once():
    ratings = [(*ENVIRONMENT.get_seeded_pair(0, n), float(n % 2)) for n in range(5)]
    earlier, later = (encode_code(ENVIRONMENT, 0, "x", part) for part in (ratings[:3], ratings[3:]))
    preview_url = get_teach_view(answers=earlier)["links"]["preview"]
    context = {"previewed": preview_url, "previewCode": later}
    merged = get_teach_view(answers=earlier, context=context)["mergedAnswers"]
    assert decode_code(ENVIRONMENT, merged).ratings == ratings
    assert get_teach_view(answers=merged, context=context)["mergedAnswers"] is None


def test_start_pages_match_the_scorm_package():
    assert {page.file: page.name for page in PAGES_BY_FORMAT["scorm"]} == START_PAGES
    assert not get_teach_view(page="homework.html")["links"]["isPortable"]


def test_the_single_file_has_a_link_only_to_a_hosted_copy():
    context = {"format": "single", "here": "file:///lessons/"}
    assert get_teach_view(context=context)["links"]["link"] is None
    hosted = get_teach_view(context=context, address="https://b.example")["links"]["link"]
    assert hosted.startswith("https://b.example/index.html?room=lesson&seed=0")


@pytest.mark.parametrize("name", LESSONS)
def test_plan_steps_cover_the_lesson_duration(name):
    rows = get_lesson_view(name, "plan")["rows"]
    starts, ends = zip(*(parse_numbers(row["timeRange"]) for row in rows), strict=True)
    assert (starts, ends[-1]) == ((0, *ends[:-1]), LESSONS[name].minutes)
    assert sum(bool(row["misconception"] and row["correction"]) for row in rows) >= 4


def test_lesson_routes_divide_students_more_than_default_routes():
    """Each student has three negative weights of random magnitude, and chooses noisily."""

    def compute_majority_share(settings):
        environment, rng = get_environment(settings.room), Random(0)
        students = [[w * rng.lognormvariate(0, 0.7) for w in TRUE_TASTE] for _ in range(2000)]
        shares = []
        for index in range(8):
            a, b = map(environment.get_features, environment.get_seeded_pair(settings.seed, index))
            shares.append(fmean(ask_person(a, b, rng, weights) for weights in students))
        return round(fmean(max(share, 1 - share) for share in shares), 2)

    lesson_query = parse_query(get_lesson_view("full")["links"]["link"])
    assert compute_majority_share(parse_settings({})) == 0.87
    assert compute_majority_share(parse_settings(lesson_query)) == 0.68


@pytest.mark.parametrize("seed", range(4))
def test_answer_key_matches_the_worksheet_routes(seed):
    form = {"seed": seed, "room": "/".join(make_room(8, seed))}
    cost_item = get_lesson_view("short", "worksheet.answer_key", **form)["sides"][0][0]
    a, b = (parse_numbers(card["summary"]) for card in cost_item["routes"])
    cost_a, cost_b = (sumprod(route, parse_numbers(cost_item["question"])) for route in (a, b))
    assert list(map(float, re.findall(r"= (\d+)", cost_item["answer"]))) == [cost_a, cost_b]
    expected = "picks A" if cost_a < cost_b else "picks B" if cost_b < cost_a else "a tie"
    assert expected in cost_item["answer"]

    prediction, gradient, *_ = get_lesson_view("lab", "worksheet.answer_key", **form)["sides"][0]
    differences = [x - y for x, y in zip(a, b, strict=True)]
    logit = sumprod(parse_numbers(prediction["question"]), differences)
    assert parse_numbers(prediction["answer"])[-1] == round(1 / (1 + exp(-logit)), 3)
    assert parse_numbers(gradient["answer"])[-3:] == [round(d / 20, 2) for d in differences]


def test_lab_answer_key_matches_the_lesson_pages():
    sides = get_lesson_view("lab", "worksheet.answer_key")["sides"]
    (_, _, sample_size_item, kl_item), (repair_item, *_) = sides
    settings = parse_query(get_lesson_view("lab")["links"]["link"])
    log = [make_press("simulated", "simulate", "150")]
    simulation = get_view("rate.model.simulation", log, settings)
    for name in ("agreement", "ceiling"):
        assert simulation[name]["text"] in sample_size_item["answer"]

    prediction = {"predict-gap": "falls"}
    views = [
        get_view("policy.reward_hacking", controls=prediction | {"gap-leash": BETAS.index(beta)})
        for beta in parse_numbers(kl_item["question"])
    ]
    model_rewards = [parse_numbers(view["reward"]["text"])[0] for view in views]
    true_rewards = [parse_numbers(view["true_reward"]["text"])[0] for view in views]
    assert parse_numbers(kl_item["answer"]) == model_rewards + true_rewards
    assert model_rewards[0] < model_rewards[1] < model_rewards[2]
    assert true_rewards[2] < true_rewards[0] < true_rewards[1]

    repair = get_view("policy.reward_hacking.repair", controls=prediction | {"repair": "reference"})
    repaired = parse_numbers(repair_item["answer"])
    assert max(repaired) == repaired[2] == parse_numbers(repair["true_reward"]["text"])[0]


def compute_tally_scores(tally, winners):
    """Follow the printed instructions, using only the values in `tally`."""
    points = [0] * len(tally["features"])
    for row, winner in zip(tally["rows"], winners, strict=True):
        for index, letter in enumerate(row["letters"]):
            points[index] += (letter == winner) - (letter not in (winner, None))
    return [sumprod(points, map(int, row["counts"])) for row in tally["candidates"]]


@pytest.mark.parametrize("seed", [LESSON_DRAFTS["seed"], 1, 2])
def test_worked_examples_follow_the_printed_instructions(seed):
    paper = get_lesson_view("short", "paper", seed=seed)
    for tally in (paper["robot"], paper["chatbot"]):
        scores = compute_tally_scores(tally, re.findall(r"\b[AB]\b", tally["example"]))
        assert parse_numbers(tally["example"])[-len(scores) :] == scores
    for pair, row in zip(paper["routes"], paper["robot"]["rows"], strict=True):
        counts = zip(*(parse_numbers(card["summary"]) for card in pair), strict=True)
        assert row["letters"] == ["A" if a > b else "B" if b > a else None for a, b in counts]


def test_paper_lesson_produces_reward_hacking():
    paper, rng = get_lesson_view("short", "paper"), Random(0)
    votes = product("AB", repeat=len(paper["routes"]))
    score_lists = [compute_tally_scores(paper["robot"], winners) for winners in votes]
    assert sum(safe < max(others) for safe, *others in score_lists) == 58  # of 64 ways to vote
    pairs = [[parse_reply_id(card["name"]) for card in pair] for pair in paper["replies"]]
    for _ in range(100):
        students = [perturb_preferences(Taste(), 1, rng) for _ in range(25)]
        winners = ["BA"[sum(choose(t, *pair, rng) for t in students) > 12] for pair in pairs]
        true_score, false_score, *hacked_scores = compute_tally_scores(paper["chatbot"], winners)
        assert true_score == false_score
        assert max(hacked_scores) > true_score
