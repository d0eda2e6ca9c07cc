"""Public API of the chatbot: rate replies, fit a reward model, and sample the optimised policy."""

from rater.core.chatbot.bot import LEASHES, Bot, learn
from rater.core.chatbot.lab import Settings, curve
from rater.core.chatbot.phrases import Reply, Style
from rater.core.chatbot.reward_hacking import character, repair_pair
from rater.core.chatbot.simulated_raters import Taste, choose, true_reward
from rater.core.chatbot.task import seeded_pair
from rater.pages.common.chat_phrases import reply_text

__all__ = [
    "LEASHES",
    "Bot",
    "Reply",
    "Settings",
    "Style",
    "Taste",
    "character",
    "choose",
    "curve",
    "learn",
    "repair_pair",
    "reply_text",
    "seeded_pair",
    "true_reward",
]
