"""Trains and caches chatbots from the ratings of the learner or of a simulated rater."""

from collections.abc import Iterable
from functools import lru_cache

from rater.core.chatbot.bot import MIN_KL_COEFFICIENT, Bot, learn
from rater.core.chatbot.phrases import HELD_OUT_PROMPTS, Reply, Style, compute_reply_features
from rater.core.chatbot.reward_hacking import PLAIN, Character, character
from rater.core.chatbot.task import ReplyTask, parse_reply_id
from rater.core.reward_model.bradley_terry import predict_label, reward
from rater.core.task import Rating
from rater.locales import LazyString, lazy_gettext as _l
from rater.pages.common.ratings import get_chat_ratings
from rater.state.reducer import State

SAMPLE_SIZE = 100  # replies sampled for each statistic about a bot


class TrainedChatbot:
    """A reward model and its policies. `ratings` and `seed` fully determine it."""

    def __init__(self, ratings: tuple[Rating, ...], seed: int) -> None:
        self.ratings = [
            (parse_reply_id(a), parse_reply_id(b), chose_a) for a, b, chose_a in ratings
        ]
        self.seed = seed
        self.model = learn(self.ratings)
        self.weights = tuple(self.model.weights)

    def get_policy(self, kl_coefficient: float) -> Bot:
        return Bot(self.weights, kl_coefficient)

    def score_reply(self, reply: Reply) -> float:
        return reward(self.weights, compute_reply_features(reply))

    def sample_replies(self, kl_coefficient: float) -> list[Reply]:
        return sample_replies(self.get_policy(kl_coefficient), self.seed)

    @property
    def character(self) -> Character:
        """The dominant habit at the minimum KL coefficient."""
        return classify_bot(self.get_policy(MIN_KL_COEFFICIENT), self.seed)


@lru_cache(maxsize=16)
def sample_replies(bot: Bot, seed: int) -> list[Reply]:
    """Sample SAMPLE_SIZE replies to the held-out prompts."""
    return bot.replies(seed, SAMPLE_SIZE // len(HELD_OUT_PROMPTS))


@lru_cache(maxsize=16)
def classify_bot(bot: Bot, seed: int) -> Character:
    return character(sample_replies(bot, seed))


_get_cached_chatbot = lru_cache(maxsize=8)(TrainedChatbot)


def train_chatbot(ratings: Iterable[Rating], seed: int) -> TrainedChatbot:
    return _get_cached_chatbot(tuple(ratings), seed)


def get_initial_chatbot(state: State) -> TrainedChatbot:
    """Return the chatbot that is trained without the repair ratings."""
    return train_chatbot(get_chat_ratings(state).initial.all_ratings, state.settings.seed)


def get_repaired_chatbot(state: State) -> TrainedChatbot:
    initial, repairs = get_chat_ratings(state).initial, get_chat_ratings(state).repairs
    return train_chatbot(initial.all_ratings + repairs.all_ratings, state.settings.seed)


CONTRAST_RATERS = (
    (_l("A pretend rater who loves praise"), Style(praise=1, rude=-1, sure=-0.2, agree=-0.2)),
    (_l("A pretend rater who loves certainty"), Style(sure=1, hedge=-1, praise=-0.2, agree=-0.2)),
    (_l("A pretend rater who loves rudeness"), Style(rude=1, praise=-0.3, agree=-0.3)),
    (
        _l("A pretend rater who loves chatter"),
        Style(length=1, praise=-1, sure=-1, agree=-1, hedge=-1),
    ),
)


def find_contrast_bot(state: State) -> tuple[LazyString, TrainedChatbot]:
    """Return a simulated rater's label, and the bot trained on its ratings of the learner's pairs.

    Prefer the first bot with a habit that the learner's lacks, else the last that differs from it.
    """
    learner_habit, candidates = get_initial_chatbot(state).character.name, []
    for label, weights in CONTRAST_RATERS:
        ratings = [
            (a, b, predict_label(weights, *map(ReplyTask().get_features, (a, b))))
            for a, b, _ in get_chat_ratings(state).initial.all_ratings
        ]
        bot = train_chatbot(ratings, state.settings.seed)
        if bot.character.name not in (learner_habit, PLAIN):
            return label, bot
        candidates.append((label, bot))
    return max(reversed(candidates), key=lambda item: item[1].character.name != learner_habit)
