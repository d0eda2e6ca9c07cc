"""The rating lists that several pages read: routes for the robot, and replies for the chatbot."""

from functools import cached_property, lru_cache

from rater.core.chatbot.task import ReplyTask
from rater.core.gridworld.simulated_rater import TRAINING_SET_SIZE
from rater.errors import UserError
from rater.pages.common.route_environment import RouteEnvironment, get_environment
from rater.pages.common.weight_estimate import WeightEstimate
from rater.state.class_codes import DecodedCode, decode_code
from rater.state.ratings import RatingList
from rater.state.reducer import State
from rater.state.settings import build_setting_error

STORY_STEP_CONTROL, STORY_END = "story-step", "end"
STORY_ROUTE_COUNT = 8  # route ratings that the story asks for
REQUIRED_REPLY_COUNT = 12  # initial reply ratings
REPLIES_STREAM = "replies"
# A press on SHOW_LEARNER_STREAM switches to the learner's ratings, and cannot be undone.
ROUTE_STREAMS = ROUTES_STREAM, SIMULATED_STREAM, SHOW_LEARNER_STREAM = "routes", "simulated", "back"


class RouteRatings:
    """The learner's and the simulated rater's ratings. The last one edited is displayed."""

    def __init__(self, state: State) -> None:
        self.environment = get_environment(state.settings.room)
        prepared = decode_prepared_answers(self.environment, state.settings.answers)
        self.ratings = RatingList(state, ROUTES_STREAM, self.environment, prepared)
        presses = state.get_presses(SIMULATED_STREAM)
        requested_count = sum(int(press.arg) for press in presses if press.arg.isdecimal())
        self.simulated_count = min(requested_count, TRAINING_SET_SIZE)
        _, self.last_event = state.find_latest_event(*ROUTE_STREAMS)
        self.shows_simulated = state.find_current_stream(*ROUTE_STREAMS) == SIMULATED_STREAM
        self.displayed_comparisons = (
            self.environment.simulated_comparisons[: self.simulated_count]
            if self.shows_simulated
            else self.ratings.comparisons
        )

    @cached_property
    def estimate(self) -> WeightEstimate:
        return self.environment.estimate_weights(self.displayed_comparisons)

    @cached_property
    def predictions(self) -> dict[str, float]:
        return self.ratings.compute_predictions(self.environment.train_weights)


def decode_prepared_answers(environment: RouteEnvironment, code: str) -> DecodedCode | None:
    """Decode the `answers` setting: the ratings that every learner starts with."""
    try:
        return decode_code(environment, code) if code else None
    except UserError as error:
        raise build_setting_error("answers", error) from None


class ChatRatings:
    """The blind test's and the repair's stream names include the first initial rating's id.

    Resetting the initial ratings, or undoing that reset, therefore applies to all three lists.
    """

    def __init__(self, state: State) -> None:
        self.initial = RatingList(state, REPLIES_STREAM, ReplyTask())
        self.blind = RatingList(state, f"blind-{self.initial.learner_id}", ReplyTask())
        self.repairs = RatingList(state, f"repairs-{self.initial.learner_id}", ReplyTask())


get_route_ratings = lru_cache(maxsize=1)(RouteRatings)
get_chat_ratings = lru_cache(maxsize=1)(ChatRatings)


def find_invalid_event_ids(state: State) -> list[str]:
    """Return the ids of the events that the parser or any rating list rejects."""
    chat = get_chat_ratings(state)
    rating_lists = [chat.initial, chat.blind, chat.repairs]
    if state.get_active_events(ROUTES_STREAM):  # otherwise, avoid computing the room's routes
        rating_lists.append(get_route_ratings(state).ratings)
    rejected_ids = [event_id for ratings in rating_lists for event_id in ratings.invalid_event_ids]
    return [*state.invalid_event_ids, *rejected_ids]
