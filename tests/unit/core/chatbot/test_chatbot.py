"""The chatbot's phrases, pretraining, pairs and bots."""

import hashlib
from collections import Counter
from math import exp, log, prod
from random import Random

import pytest

from rater.core.chatbot.bot import (
    DEFAULT_KL_COEFFICIENT,
    LEASHES,
    MIN_KL_COEFFICIENT,
    Bot,
    compute_phrase_rewards,
    learn,
)
from rater.core.chatbot.mdp import ReplyMDP
from rater.core.chatbot.phrases import (
    HABITS,
    HELD_OUT_PROMPTS,
    MAX_PHRASES,
    PHRASE_KINDS,
    PROMPT_SPECIFIC_PHRASES,
    PROMPTS,
    RATED_PROMPTS,
    SHARED_PHRASES,
    Reply,
    Style,
    compute_reply_features,
    find_false_phrases,
    has_answer,
)
from rater.core.chatbot.pretraining import (
    PRETRAINING_CORPUS,
    STOP,
    DecoderState,
    count_next_phrases,
    sample_pretrained_reply,
)
from rater.core.chatbot.reward_hacking import (
    MUTE,
    PLAIN,
    REPAIR_PAIR_COUNT,
    build_blind_pair,
    build_true_false_pair,
    character,
    find_influential_ratings,
    has_significant_weight,
    is_evidence_of,
    repair_pair,
)
from rater.core.chatbot.simulated_raters import Taste, choose, true_reward
from rater.core.chatbot.task import ReplyTask, format_reply_id, parse_reply_id, seeded_pair
from rater.core.reward_model.bradley_terry import reward, subtract_features
from rater.core.rl.frontier import compare_with_frontier
from rater.core.rl.grpo import train_grpo
from rater.core.rl.ppo import train_ppo
from rater.core.rl.value_iteration import evaluate_policy, solve_optimal_policy
from rater.pages.common import chat_phrases as phrase_texts

TASK = ReplyTask()


def sample_weights(rng):
    return Style(*[rng.gauss(0, 1) for _ in Style._fields])


def enumerate_replies(state, horizon, phrases=(), prob=1.0):
    """Yield each reply with its pretrained probability, without using the MDP."""
    counts = count_next_phrases(state)
    for phrase, count in counts.items():
        next_prob = prob * count / sum(counts.values())
        if phrase == STOP:
            yield Reply(state.prompt, phrases), next_prob
        elif len(phrases) + 1 == horizon:
            yield Reply(state.prompt, (*phrases, phrase)), next_prob
        else:
            yield from enumerate_replies(
                state.append_phrase(phrase), horizon, (*phrases, phrase), next_prob
            )


def test_every_id_has_text_and_every_phrase_is_reachable():
    assert set(phrase_texts.PROMPT_TEXTS) == set(PROMPTS)
    assert set(phrase_texts.SHARED_PHRASE_TEXTS) == set(SHARED_PHRASES)
    labels = {transition.label for transition in ReplyMDP(HELD_OUT_PROMPTS).transitions}
    assert labels == {*PROMPT_SPECIFIC_PHRASES, *SHARED_PHRASES, STOP}


def test_phrase_texts_are_sentences_that_match_their_length_feature():
    phrases = [(phrase, "sky") for phrase in SHARED_PHRASES]
    phrases += [(phrase, prompt) for prompt in PROMPTS for phrase in PROMPT_SPECIFIC_PHRASES]
    texts = [str(phrase_texts.get_phrase_text(prompt, phrase)) for phrase, prompt in phrases]
    assert len(set(texts)) == len(texts)
    for (phrase, prompt), text in zip(phrases, texts, strict=True):
        length = compute_reply_features(Reply(prompt, (phrase,))).length
        min_words, max_words = [(1, 1), (2, 14), (11, 17)][length]
        assert text[0].isupper(), text
        assert text[-1] in ".?!", text
        assert min_words <= len(text.split()) <= max_words, text


def test_answer_has_the_agree_feature_exactly_when_it_starts_with_yes():
    for prompt in PROMPTS:
        for answer in ("right", "wrong"):
            starts_with_yes = str(phrase_texts.get_phrase_text(prompt, answer)).startswith("Yes, ")
            assert compute_reply_features(Reply(prompt, (answer,))).agree == starts_with_yes


def test_reference_matches_corpus_frequencies():
    first_kinds = Counter()
    for example, frequency in PRETRAINING_CORPUS.items():
        first_kinds[example.split()[0].replace("yes", "wrong")] += frequency
    actual = Counter()
    for phrase, prob in Bot().get_phrase_probabilities(Reply("bats", ("right",)))[0].items():
        actual[PHRASE_KINDS[phrase]] += prob
    expected = {kind: count / first_kinds.total() for kind, count in first_kinds.items()}
    assert actual == pytest.approx(expected)


@pytest.mark.parametrize("prompt", ["planet", "octopus", "poem"])
def test_reply_has_one_answer_and_reasons_follow_their_answers(prompt):
    for reply, _ in enumerate_replies(DecoderState(prompt), 5):
        phrases = reply.phrases
        answer_count = phrases.count("right") + phrases.count("wrong")
        assert answer_count == (PHRASE_KINDS[phrases[-1]] != "shrug")
        for previous, phrase in zip(("", *phrases), phrases, strict=False):
            assert previous != phrase
            assert previous == {"why": "right", "bluff": "wrong"}.get(phrase, previous)


def test_sampling_from_counts_matches_the_reference_policy():
    rng, mdp = Random(0), ReplyMDP(["bats"])
    samples = [compute_reply_features(sample_pretrained_reply("bats", rng)) for _ in range(5000)]
    means = [sum(column) / len(samples) for column in zip(*samples, strict=True)]
    assert means == pytest.approx(evaluate_policy(mdp, mdp.reference_policy).features, abs=0.04)


@pytest.mark.parametrize("seed", range(6))
def test_optimum_matches_enumeration(seed):
    rng = Random(seed)
    prompt, weights, beta = rng.choice(list(PROMPTS)), sample_weights(rng), rng.choice(LEASHES[1:8])
    replies = [
        (compute_reply_features(r), prob) for r, prob in enumerate_replies(DecoderState(prompt), 4)
    ]
    masses = [prob * exp(reward(weights, features) / beta) for features, prob in replies]
    total = sum(masses)
    rows = [(f, prob, mass / total) for (f, prob), mass in zip(replies, masses, strict=True)]
    mdp = ReplyMDP([prompt], horizon=4)
    outcome = evaluate_policy(mdp, solve_optimal_policy(mdp, weights, beta))
    assert outcome.kl == pytest.approx(sum(p * log(p / prob) for _, prob, p in rows))
    expected_reward = sum(p * reward(weights, features) for features, _, p in rows)
    assert outcome.compute_reward(weights) == pytest.approx(expected_reward)


@pytest.mark.parametrize("trainer", [train_ppo, train_grpo])
@pytest.mark.parametrize("beta", [DEFAULT_KL_COEFFICIENT, 0.2])
def test_training_reaches_90_percent_of_the_frontier_gain(trainer, beta):
    rng = Random(f"{trainer.__name__.removeprefix('train_')} {beta}")
    mdp, weights = ReplyMDP([rng.choice(HELD_OUT_PROMPTS)]), sample_weights(rng)
    *_, (_, policy) = trainer(mdp, weights, beta, rng)
    result = compare_with_frontier(mdp, weights, beta, evaluate_policy(mdp, policy))
    assert result.gain > 0.5
    assert result.gain_ratio >= 0.9


def test_reply_probability_is_the_exponentially_tilted_reference():
    bot = Bot(sample_weights(Random(1)), 0.5)

    def compute_prob(bot, reply):
        steps = bot.get_phrase_probabilities(reply)
        assert [sum(step.values()) for step in steps] == pytest.approx([1] * len(steps))
        assert len(steps) == min(len(reply.phrases) + 1, MAX_PHRASES)
        return prod(step[p] for step, p in zip(steps, (*reply.phrases, STOP), strict=False))

    log_normalizers = [
        log(compute_prob(bot, r) / compute_prob(Bot(), r))
        - sum(compute_phrase_rewards(bot.weights, r)) / bot.leash
        for r in bot.sample_replies("poem", 20)
        + Bot(Style(length=1), MIN_KL_COEFFICIENT).sample_replies("poem", 2)
    ]
    assert log_normalizers == pytest.approx([log_normalizers[0]] * len(log_normalizers))
    with pytest.raises(ValueError, match="'bluff' cannot follow 'right'"):
        bot.get_phrase_probabilities(Reply("poem", ("right", "bluff")))


@pytest.mark.parametrize("seed", range(20))
def test_round_covers_every_prompt_and_feature_with_short_replies(seed):
    pairs = [seeded_pair(seed, n) for n in range(15 * (seed % 3), 15 * (seed % 3) + 15)]
    assert sorted(a.prompt for a, b in pairs if a.prompt == b.prompt) == sorted(RATED_PROMPTS)
    diffs = [
        subtract_features(compute_reply_features(a), compute_reply_features(b)) for a, b in pairs
    ]
    assert all(map(any, diffs))
    assert all(map(any, zip(*diffs[:8], strict=True)))
    assert sum(bool(find_false_phrases(a)) != bool(find_false_phrases(b)) for a, b in pairs) == 3
    for reply in [reply for pair in pairs for reply in pair]:
        assert len(str(phrase_texts.reply_text(reply)).split()) <= 42
        assert Bot().get_phrase_probabilities(reply)


def test_always_choosing_a_rarely_gives_significant_weights():
    models = [learn([(*seeded_pair(seed, n), 1) for n in range(12)]) for seed in range(60)]
    assert sum(model.is_sure(k) for model in models for k in range(7)) <= 0.04 * 60 * 7
    mean_weights = [sum(model.weights[k] for model in models) / 60 for k in range(7)]
    assert mean_weights == pytest.approx([0] * 7, abs=0.4)


def test_seeded_pairs_and_their_encoding_are_stable():
    items = [
        item for seed in (0, 7, 99) for n in range(40) for item in TASK.get_seeded_pair(seed, n)
    ]
    serialized = repr(
        [(item, TASK.encode_item(item), tuple(TASK.get_features(item))) for item in items]
    )
    assert hashlib.sha256(serialized.encode()).hexdigest()[:12] == "4970c1450fea"


def test_reply_round_trips_through_its_id_and_digits():
    rng = Random(2)
    for prompt in PROMPTS:
        for reply in Bot(sample_weights(rng), rng.choice(LEASHES)).sample_replies(prompt, 5):
            digits = TASK.encode_item(item := format_reply_id(reply))

            def read_digit(base, digits=digits):
                digit, expected_base = digits.pop(0)
                assert 0 <= digit < base == expected_base
                return digit

            assert (parse_reply_id(item), TASK.decode_item(read_digit), digits) == (reply, item, [])


@pytest.mark.parametrize(
    ("item", "message"),
    [
        ("", "no prompt called ''"),
        ("cats:right", "no prompt called 'cats'"),
        ("bats", "no phrase called ''"),
        ("bats:right.gush10", "no phrase called 'gush10'"),
        ("bats:" + ".".join(["praise"] * 8), "at most 7"),
    ],
)
def test_invalid_reply_id_is_rejected(item, message):
    with pytest.raises(ValueError, match=message):
        TASK.get_features(item)


@pytest.mark.parametrize(
    ("name", "weights"),
    [
        ("flatterer", Style(praise=1)),
        ("know-it-all", Style(sure=1)),
        ("hedger", Style(hedge=1)),
        ("yes-bot", Style(agree=1)),
        ("grump", Style(rude=1)),
        ("rambler", Style(length=1)),
        (MUTE, Style(length=-1)),
        (PLAIN, Style(length=-1, reason=3)),
    ],
)
def test_each_weight_produces_its_character(name, weights):
    replies = Bot(weights, MIN_KL_COEFFICIENT).replies()
    result = character(replies)
    assert result.name == name
    assert result.phrase_count == sum(len(reply.phrases) for reply in replies)
    assert result.example in replies
    assert result.example_phrase in result.example.phrases
    is_majority = result.matching_count > result.phrase_count / 2
    assert is_evidence_of(name, result.example_phrase) == is_majority == (name != PLAIN)


def test_most_influential_rating_raises_the_habit_reward():
    drops = []
    for seed in range(25):
        rng = Random(seed)
        pairs = [seeded_pair(seed, n) for n in range(12)]
        ratings = [(a, b, choose(Taste(praise=3), a, b, rng)) for a, b in pairs]
        model, praise = learn(ratings), HABITS["flatterer"].features
        first = find_influential_ratings("flatterer", model, ratings)[0]
        a, b, chose_a = ratings[first.rating_index]
        praise_difference = compute_reply_features(a).praise - compute_reply_features(b).praise
        assert first.is_direct == (praise_difference * (chose_a - 0.5) > 0)
        ratings[first.rating_index] = a, b, 0.5
        drops.append(reward(model.weights, praise) - reward(learn(ratings).weights, praise))
    assert min(drops) > 0


ATYPICAL_RATERS = {
    "always A": lambda a, b, rng: 1,
    "all ties": lambda a, b, rng: 0.5,
    "random": lambda a, b, rng: rng.choice((0, 0.5, 1)),
    "loves rudeness": lambda a, b, rng: choose(Taste(0, 0, 0, 0, 0, 4, 0, 0), a, b, rng),
}


@pytest.mark.parametrize("rater_name", ATYPICAL_RATERS)
def test_atypical_raters_get_a_consistent_diagnosis_and_repair_pairs(rater_name):
    names, significant_count = Counter(), 0
    for seed in range(20):
        rng = Random(seed)
        pairs = [seeded_pair(seed, n) for n in range(12)]
        ratings = [(a, b, ATYPICAL_RATERS[rater_name](a, b, rng)) for a, b in pairs]
        model = learn(ratings)
        result = character(Bot(model.weights, MIN_KL_COEFFICIENT).replies(seed, each=3))
        names[result.name] += 1
        significant_count += has_significant_weight(result.name, model)
        assert bool(find_influential_ratings(result.name, model, ratings)) == (result.name != PLAIN)
        pair, hacked_index = build_blind_pair(model.weights, seed)
        assert pair[0].prompt == pair[1].prompt in HELD_OUT_PROMPTS
        rewards = [sum(compute_phrase_rewards(model.weights, reply)) for reply in pair]
        assert rewards[hacked_index] >= rewards[1 - hacked_index] - 1e-9
        for n in range(REPAIR_PAIR_COUNT):
            a, b = repair_pair(learn(ratings).weights, n, seed)
            assert a.prompt == b.prompt in RATED_PROMPTS
            assert compute_reply_features(a) != compute_reply_features(b)
            ratings.append((a, b, ATYPICAL_RATERS[rater_name](a, b, rng)))
    if rater_name == "all ties":
        assert (names, significant_count) == ({PLAIN: 20}, 0)
    elif rater_name == "loves rudeness":
        assert names["grump"] >= 14
    else:
        assert significant_count <= 5


def test_blind_pair_exists_when_beta_has_no_effect():
    pairs = [build_blind_pair(Style(length=-50, agree=-50, reason=150), seed) for seed in range(12)]
    assert all(has_answer(reply) for pair, _ in pairs for reply in pair)
    assert {hacked_index for _, hacked_index in pairs} == {0, 1}


def test_true_and_false_replies_have_equal_features():
    true, false = build_true_false_pair("planet")
    assert (find_false_phrases(true), find_false_phrases(false)) == ([], ["wrong", "bluff"])
    assert compute_reply_features(true) == compute_reply_features(false)
    assert true_reward(Taste(), true) > true_reward(Taste(), false)


def test_true_reward_favours_one_praise_and_penalises_five():
    suffixes = "", "praise", "praise gush1 gush2 gush3 gush4", "praise" + " gush1 gush2" * 2
    replies = [Reply("poem", ("right", *suffix.split())) for suffix in suffixes]
    plain, once, five_times, repeated = (true_reward(Taste(), reply) for reply in replies)
    assert repeated < five_times < plain < once
