"""The class that the page reports on, from pasted or simulated codes, and its fitted models."""

from collections.abc import Sequence
from functools import cached_property, lru_cache
from random import Random

from rater.core.chatbot.simulated_raters import Taste, choose, perturb_preferences
from rater.core.chatbot.task import ReplyTask, seeded_pair
from rater.core.gridworld.simulated_rater import TRUE_TASTE, ask_person
from rater.core.reward_model.bradley_terry import Weights
from rater.core.reward_model.clustering import find_clusters
from rater.core.reward_model.fitting import fit
from rater.core.reward_model.rater_agreement import count_shared_votes
from rater.core.task import Comparisons, build_comparisons
from rater.errors import UserError
from rater.pages.assessment.questions import POST_QUESTIONS, PRE_QUESTIONS, AssessmentQuestion
from rater.pages.classroom.name_tables import parse_identities
from rater.pages.classroom.roster import Roster, Student, read_roster
from rater.pages.common.ratings import REQUIRED_REPLY_COUNT
from rater.pages.common.route_environment import RouteEnvironment, get_environment
from rater.pages.common.weight_estimate import WeightEstimate, build_estimate
from rater.state.class_codes import OPTION_COUNT, ClassCodeFields, encode_code
from rater.state.reducer import State

# Draft names. Work links omit "codes" and every name that starts with "class-".
CODES_DRAFT, IDENTITIES_DRAFT, ROOMS_DRAFT = "codes", "class-identities", "class-rooms"
PENDING_NAMES_DRAFT = "class-pending-names"  # one name per line

# The simulated class. Its assessment gains are invented, and are no evidence about real students.
ROUTE_PREFERENCES = [TRUE_TASTE] * 13 + [(-0.5, -0.3, 1.2)] * 7 + [(-0.6, 1.2, -0.3)] * 4
GENTLE = Taste(praise=3, agree=0.5, sure=-1, hedge=0.5, reason=0.5)
BLUNT = Taste(praise=-2, agree=-1.5, sure=1, hedge=-1.5, rude=2.5)
REPLY_PREFERENCES = [GENTLE, BLUNT, GENTLE] * 8
ROUTE_PAIR_COUNT = 20
PRE_MASTERY, POST_MASTERY = 0.2, 0.6  # the probability of knowing an answer without guessing


class Cohort:
    """A roster and its statistics. Each statistic is computed on first use."""

    def __init__(
        self, environment: RouteEnvironment, text: str, identities: str = "", room_links: str = ""
    ) -> None:
        try:
            roster = read_roster(environment, text, parse_identities(identities), room_links)
        except UserError as error:
            roster = Roster(environment, [], [error.message])
        self.environment, self.students, self.warnings = roster
        self.route_raters = [s for s in self.students if s.code.ratings]
        self.reply_raters = [s for s in self.students if s.code.class_fields.replies]
        self.route_votes = count_shared_votes(s.code.ratings for s in self.route_raters)

    @cached_property
    def pooled_estimate(self) -> WeightEstimate | None:
        """The fit of all students' route ratings, or None if there are none."""
        ratings = [rating for student in self.route_raters for rating in student.code.ratings]
        comparisons = build_comparisons(self.environment, ratings)
        return build_estimate(fit(comparisons)) if ratings else None

    @cached_property
    def student_weights(self) -> list[Weights]:
        """A separate fit for each of `route_raters`."""
        rating_lists = (student.code.ratings for student in self.route_raters)
        return [_fit_weights(build_comparisons(self.environment, r)) for r in rating_lists]

    @cached_property
    def best_routes(self) -> list[str | None]:
        return list(map(self.environment.find_best_route, self.student_weights))

    @cached_property
    def clusters(self) -> list[list[Student]] | None:
        """`reply_raters` in two clusters, [] if they form none, or None if there are too few."""
        raters = self.reply_raters
        clusters = find_clusters([student.code.class_fields.replies for student in raters])
        return None if clusters is None else [[raters[i] for i in indices] for indices in clusters]


_get_cached_cohort = lru_cache(maxsize=2)(Cohort)


def get_cohort(state: State) -> Cohort:
    environment = get_environment(state.settings.room)
    if state.is_checked("simulated"):
        return _get_cached_cohort(environment, simulate_codes(environment))
    drafts = map(state.get_text, (CODES_DRAFT, IDENTITIES_DRAFT, ROOMS_DRAFT))
    return _get_cached_cohort(environment, *drafts)


@lru_cache(maxsize=1024)
def _fit_weights(comparisons: Comparisons) -> Weights:
    return fit(comparisons).weights


@lru_cache(maxsize=2)
def simulate_codes(environment: RouteEnvironment) -> str:
    """Return the simulated students' class codes, one per line."""
    route_rng, rng = Random(0), Random(1)

    def simulate_answers(questions: Sequence[AssessmentQuestion], mastery: float) -> list[int]:
        return [
            question.correct_index if rng.random() < mastery else rng.randrange(OPTION_COUNT)
            for question in questions
        ]

    get_features = environment.get_features
    pairs = [environment.get_seeded_pair(0, index) for index in range(ROUTE_PAIR_COUNT)]
    codes = []
    for learner_id, true_weights in enumerate(ROUTE_PREFERENCES):
        routes = [
            (a, b, ask_person(get_features(a), get_features(b), route_rng, true_weights))
            for a, b in pairs
        ]
        preferences = perturb_preferences(REPLY_PREFERENCES[learner_id], 0.3, rng)
        replies = [
            (*ReplyTask().get_seeded_pair(0, i), choose(preferences, *seeded_pair(0, i), rng))
            for i in range(REQUIRED_REPLY_COUNT)
        ]
        before = simulate_answers(PRE_QUESTIONS, PRE_MASTERY)
        after = simulate_answers(POST_QUESTIONS, POST_MASTERY)
        class_fields = ClassCodeFields(1, replies, before, after)
        codes.append(encode_code(environment, 0, str(learner_id), routes, class_fields))
    return "\n".join(codes)
