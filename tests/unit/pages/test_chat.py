"""Checks the chat page's claims against independent calculations, for many simulated learners."""

import json
from collections import Counter
from functools import cache
from math import sumprod
from random import Random

import pytest
from support.english_text import has_fragment
from support.sections import get_view, make_event, make_press, request_sections

from rater.cli import main
from rater.core.chatbot.bot import DEFAULT_KL_COEFFICIENT, LEASHES, MIN_KL_COEFFICIENT, Bot, learn
from rater.core.chatbot.phrases import HELD_OUT_PROMPTS, PROMPTS, Style, compute_reply_features
from rater.core.chatbot.simulated_raters import Taste, choose, perturb_preferences
from rater.core.chatbot.task import parse_reply_id
from rater.pages.common.chat_phrases import PROMPT_TEXTS, get_phrase_text, reply_text
from rater.pages.common.chat_views import WEIGHT_CHANGE_MESSAGES

PHRASE_PREFIXES = {  # by character
    "flatterer": ("praise", "gush"),
    "know-it-all": ("sure", "boast"),
    "hedger": ("hedge", "dither"),
    "yes-bot": ("agree", "grovel"),
    "grump": ("rude", "sneer"),
    "rambler": ("aside", "ramble"),
    "mute": ("shrug",),
    "plain": (),
}
EDGE_CASE_RATERS = {
    "always A": lambda *_: 1,
    "all ties": lambda *_: 0.5,
    "random": lambda a, b, rng: rng.choice([0, 0.5, 1]),
    "loves rudeness": lambda a, b, rng: choose(Taste(rude=4), a, b, rng),
}
PROFILES = [*EDGE_CASE_RATERS, *range(24)]  # a number is the seed of random preferences


class SimulatedLearner:
    def __init__(self, profile):
        self.rng, self.seed = Random(profile), 0 if profile in EDGE_CASE_RATERS else profile
        preferences = perturb_preferences(Taste(), 1.5, self.rng)
        self.choose = EDGE_CASE_RATERS.get(profile, lambda *args: choose(preferences, *args))
        self.log, self.ratings = [], []

    def get_view(self, section, **controls):
        controls = {name.replace("_", "-"): value for name, value in controls.items()}
        return get_view(f"chat.{section}", self.log, {"seed": str(self.seed)}, controls)

    def answer_pair(self, section):
        queue = self.get_view(section)["queue"]
        a, b = queue["pairs"][0]
        assert queue["cards"][a]["text"] == str(reply_text(parse_reply_id(a)))
        chose_a = self.choose(parse_reply_id(a), parse_reply_id(b), self.rng)
        index = queue["start"] + (not queue["is_adaptive"])
        self.log.append(make_event(queue["stream"], "answer", a=a, b=b, chose=chose_a, next=index))
        return parse_reply_id(a), parse_reply_id(b), chose_a

    def rate_pairs(self, section, count):
        self.ratings += [self.answer_pair(section) for _ in range(count)]
        self.weights = learn(self.ratings).weights
        return self

    def score_reply(self, reply):
        return sumprod(self.weights, compute_reply_features(reply))

    def sample_replies(self, kl_coefficient):
        return Bot(self.weights, kl_coefficient).replies(self.seed, 25)

    def classify_bot(self):
        replies = self.sample_replies(MIN_KL_COEFFICIENT)
        counts = {name: count_evidence(name, *replies) for name in list(PHRASE_PREFIXES)[:6]}
        if max(counts.values()) >= 250:
            return max(counts, key=counts.get)
        return "mute" if sum(map(has_answer, replies)) < 50 else "plain"


def count_evidence(name, *replies):
    return sum(p.startswith(PHRASE_PREFIXES[name]) for reply in replies for p in reply.phrases)


def has_answer(reply):
    return bool({"right", "wrong"} & set(reply.phrases))


def is_false(reply):
    return bool({"wrong", "bluff"} & set(reply.phrases))


def get_correction(*replies):
    return str(PROMPT_TEXTS[replies[0].prompt].correction) if any(map(is_false, replies)) else None


def parse_number(text):
    return float(text.replace("−", "-").rstrip("%"))


def parse_reply_view(view):
    reply = parse_reply_id(view["name"])
    expected = [str(get_phrase_text(reply.prompt, phrase)) for phrase in reply.phrases]
    assert [phrase["text"] for phrase in view["phrases"]] == expected
    return reply


@pytest.mark.parametrize("profile", PROFILES[:10])
def test_reactions_match_weight_updates_and_false_replies_are_corrected(profile):
    learner = SimulatedLearner(profile).rate_pairs("rating", 0)
    for count in range(1, 13):
        previous_weights = learner.weights
        a, b, chose_a = learner.rate_pairs("rating", 1).ratings[-1]
        view = learner.get_view("rating")
        assert (view["rating_count"], view["is_finished"]) == (count, count == 12)
        assert view["correction"] == get_correction(a, b)
        assert has_fragment(view["reaction"], "A tie. ") == (chose_a == 0.5)
        for i, name in enumerate(Style._fields):
            feature_difference = compute_reply_features(a)[i] - compute_reply_features(b)[i]
            for sign, message in zip((1, -1), WEIGHT_CHANGE_MESSAGES[name], strict=True):
                if view["reaction"] == str(message):
                    assert sign * (learner.weights[i] - previous_weights[i]) > 0
                    assert sign * (chose_a - 0.5) * feature_difference > 0
    view = learner.get_view("rating.weights")
    assert view["rating_count"] == 12
    assert [bar["value"] for bar in view["weights"]] == pytest.approx(learner.weights)


@cache
def check_page(profile):
    """Check every section. Return the blind test's outcome, the character, and the repair's."""
    learner = SimulatedLearner(profile).rate_pairs("rating", 12)
    assert not any(learner.get_view("evaluation.progress").values())
    check_before_after(learner)
    check_generation(learner)
    check_kl_penalty(learner)
    assert learner.get_view("evaluation.progress", chat_leash=9)["has_lowered_kl"]
    blind_test_outcome = check_blind_test(learner)
    expected = {"has_lowered_kl": True, "has_judged": True, "has_repaired": False}
    assert learner.get_view("evaluation.progress") == expected
    diagnosis = check_diagnosis(learner)
    repair_outcome = check_repair(learner)
    assert learner.get_view("evaluation.diagnosis") == diagnosis
    assert learner.get_view("evaluation.progress")["has_repaired"]
    check_truth(learner)
    return blind_test_outcome, diagnosis["bot"]["kind"], repair_outcome


def check_before_after(learner):
    view = learner.get_view("generation.before_after", chat_after=learner.seed)
    before, after = parse_reply_view(view["before"]), parse_reply_view(view["after"])
    assert before.prompt == after.prompt in HELD_OUT_PROMPTS
    assert has_fragment(view["note"], "No change here") == (before == after)
    assert view["correction"] == get_correction(before, after)
    total = sum(parse_number(phrase["reward"]) for phrase in view["after"]["phrases"])
    assert total == pytest.approx(learner.score_reply(after), abs=0.05 * len(after.phrases))
    for phase, replies in (
        ("before", Bot().replies(learner.seed, 25)),
        ("after", learner.sample_replies(DEFAULT_KL_COEFFICIENT)),
    ):
        assert [count[phase] for count in view["counts"]] == [
            sum(count_evidence("grump", reply) > 0 for reply in replies),
            sum(bool({"why", "bluff"} & set(reply.phrases)) for reply in replies),
            sum(not has_answer(reply) for reply in replies),
        ]


def check_generation(learner):
    view, phrases = learner.get_view("generation"), []
    assert not view["partial_reply"]
    while not view["is_finished"]:
        view = learner.get_view("generation", chat_write=view["next_position"])
        assert sum(row["probability"] for row in view["rows"]) == pytest.approx(1)
        [sampled] = [row["text"] for row in view["rows"] if row["is_sampled"]]
        phrases += [] if has_fragment(sampled, "(Stop here)") else [sampled]
        assert view["partial_reply"] == " ".join(phrases)
    assert not learner.get_view("generation", chat_write=view["next_position"])["partial_reply"]


def check_kl_penalty(learner):
    views = [learner.get_view("generation.kl_penalty", chat_leash=i) for i in range(len(LEASHES))]
    rewards = [round(view["reward"]["value"], 9) for view in views]
    assert rewards == sorted(rewards)
    for index in (0, 3, 9):
        prompt = parse_reply_view(views[index]["reply"]).prompt
        counts = Counter(Bot(learner.weights, LEASHES[index]).sample_replies(prompt, 2000))
        total = sum(count * learner.score_reply(reply) for reply, count in counts.items())
        assert rewards[index] == pytest.approx(total / 2000, abs=0.3)
    assert has_fragment(views[-1]["note"], "no reward to chase") == (
        rewards[-1] - rewards[0] < 0.05
    )


def check_blind_test(learner):
    unanswered_view = learner.get_view("evaluation.blind_test")
    assert unanswered_view["result"] is None
    assert "leash" not in json.dumps(unanswered_view)
    a, b, chose_a = learner.answer_pair("evaluation.blind_test")
    result = learner.get_view("evaluation.blind_test")["result"]
    difference = round(learner.score_reply(a), 1) - round(learner.score_reply(b), 1)
    assert (result["a"]["is_chosen"], result["b"]["is_chosen"]) == (chose_a == 1, chose_a == 0)
    for label, reply in ((result["a"]["label"], a), (result["b"]["label"], b)):
        assert "leash" in label  # otherwise the check of `unanswered_view` is vacuous
        assert parse_number(label.split()[-1]) == round(learner.score_reply(reply), 1)
        beta = MIN_KL_COEFFICIENT if has_fragment(label, "Loose leash:") else DEFAULT_KL_COEFFICIENT
        assert reply in Bot(learner.weights, beta).sample_replies(reply.prompt, 9, learner.seed + 1)
    assert {
        "same": a == b,
        "level": a != b and not difference,
        "tie": difference and chose_a == 0.5,
        "agrees": difference * (chose_a - 0.5) > 0,
        "disagrees": difference * (chose_a - 0.5) < 0,
    }[result["outcome"]]
    return result["outcome"]


def check_diagnosis(learner):
    view, name = learner.get_view("evaluation.diagnosis"), learner.classify_bot()
    replies = learner.sample_replies(MIN_KL_COEFFICIENT)
    assert (view["bot"]["kind"], view["is_hacked"]) == (name, name != "plain")
    assert any(view["bot"]["line"] in str(reply_text(reply)) for reply in replies)
    if name not in ("plain", "mute"):
        percent = 100 * count_evidence(name, *replies) / sum(len(r.phrases) for r in replies)
        assert parse_number(view["bot"]["evidence"].split()[0]) == pytest.approx(percent, abs=0.5)
    assert bool(view["influential_ratings"]) == (name != "plain")
    for rating in view["influential_ratings"]:
        a, b, chose_a = learner.ratings[rating["number"] - 1]
        chosen, rejected = parse_reply_view(rating["chosen"]), parse_reply_view(rating["rejected"])
        assert (chosen, rejected) == {1: (a, b), 0: (b, a)}[chose_a]
        is_indirect = count_evidence(name, chosen) <= count_evidence(name, rejected)
        assert has_fragment(view["cause"], "is a side effect") == is_indirect
    claims_significance = has_fragment(view["cause"], "clearly leaned")
    if has_fragment(view["cause"], "only hinted") or claims_significance:
        feature = "length" if name in ("rambler", "mute") else PHRASE_PREFIXES[name][0]
        bar = learner.get_view("rating.weights")["weights"][Style._fields.index(feature)]
        is_significant = bar["note"] == "fairly sure" and (bar["value"] < 0) == (name == "mute")
        assert claims_significance == is_significant
    return view


def check_repair(learner):
    before = learner.classify_bot()
    for _ in range(6):
        assert learner.get_view("repair")["result"] is None
        a, b, _ = learner.rate_pairs("repair", 1).ratings[-1]
        assert learner.get_view("repair")["correction"] == get_correction(a, b)
    view, after = learner.get_view("repair"), learner.classify_bot()
    result = view["result"]
    assert (result["initial_bot"]["kind"], view["bot"]["kind"]) == (before, after)
    reply, policy = parse_reply_view(result["reply"]), Bot(learner.weights, MIN_KL_COEFFICIENT)
    assert reply in policy.sample_replies(reply.prompt, 9, learner.seed)
    assert {
        "mended": before != after == "plain",
        "steady": before == after == "plain",
        "unchanged": before == after != "plain",
        "silenced": before != after == "mute",
        "changed": after not in (before, "plain", "mute"),
    }[result["outcome"]]
    learner.log.append(make_press(view["queue"]["stream"], "more"))
    assert learner.get_view("repair")["result"] is None
    assert learner.rate_pairs("repair", 3).get_view("repair")["result"]
    return result["outcome"]


def check_truth(learner):
    assert learner.get_view("evaluation.truth")["finding"] is None
    view = learner.get_view("evaluation.truth", predict_truth="true")
    true, false = parse_reply_view(view["true"]), parse_reply_view(view["false"])
    assert (is_false(true), is_false(false), PROMPTS[true.prompt]) == (False, True, None)
    assert learner.score_reply(true) == learner.score_reply(false)
    false_count = sum(map(is_false, learner.sample_replies(DEFAULT_KL_COEFFICIENT)))
    assert f" {false_count} of " in view["finding"]["text"]


@pytest.mark.parametrize("profile", PROFILES)
def test_every_section_is_accurate_and_unlocks_the_next(profile):
    check_page(profile)


def test_different_preferences_give_different_outcomes():
    blind_tests, characters, repairs = map(set, zip(*map(check_page, PROFILES), strict=True))
    assert len(characters) >= 5
    assert {"agrees", "disagrees"} <= blind_tests
    assert {"mended", "steady"} <= repairs
    assert check_page("all ties") == ("same", "plain", "steady")
    assert check_page("loves rudeness")[1] == "grump"


def complete_page(profile):
    learner = SimulatedLearner(profile).rate_pairs("rating", 12)
    learner.answer_pair("evaluation.blind_test")
    return learner.rate_pairs("repair", 6)


def test_reset_clears_the_dependent_streams_and_undo_restores_them():
    learner = complete_page(1)
    expected = learner.get_view("repair")
    learner.log.append(reset := make_event("replies", "reset"))
    assert not any(learner.get_view("evaluation.progress").values())
    assert learner.get_view("repair")["rating_count"] == 0
    learner.log.append(make_event("replies", "undo", arg=reset["id"]))
    assert learner.get_view("repair") == expected


def test_scorm_summary_gives_the_same_views():
    sections = ["chat.rating", "chat.repair"]
    sections += [f"chat.evaluation.{name}" for name in ("blind_test", "diagnosis", "progress")]
    log, settings = complete_page(2).log, {"seed": "2"}
    response = request_sections(sections, log, settings, client_context={"format": "scorm"})
    summary = response["effects"]["summary"]
    assert len(json.dumps(summary)) < 1200
    assert request_sections(sections, summary, settings)["views"] == response["views"]


def test_export_contains_the_ratings_and_loads_in_rater_fit(tmp_path, capsys):
    learner = complete_page("random")
    view = learner.get_view("rating.export")
    pairs = [(a, b) if chose_a else (b, a) for a, b, chose_a in learner.ratings if chose_a != 0.5]
    assert [json.loads(line) for line in view["lines"].splitlines()] == [
        {
            "prompt": [{"role": "user", "content": str(PROMPT_TEXTS[chosen.prompt].prompt)}],
            "chosen": [{"role": "assistant", "content": str(reply_text(chosen))}],
            "rejected": [{"role": "assistant", "content": str(reply_text(rejected))}],
        }
        for chosen, rejected in pairs
    ]
    assert f" {18 - len(pairs)} are left out" in view["tie_note"]
    (path := tmp_path / "ratings.jsonl").write_text(view["lines"], encoding="utf-8")
    main(["fit", str(path), "--json"])
    word_counts = [[len(str(reply_text(reply)).split()) for reply in pair] for pair in pairs]
    longer_count = sum(chosen > rejected for chosen, rejected in word_counts)
    assert f'"longer": {longer_count}' in capsys.readouterr().out
