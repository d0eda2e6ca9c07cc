"""A room's route task, with its simulated datasets and reward model trainers, all cached."""

from functools import cached_property, lru_cache

from rater.core.gridworld.rooms import ROOMS, Room
from rater.core.gridworld.simulated_rater import build_lesson_datasets
from rater.core.gridworld.task import RouteTask
from rater.core.reward_model.bradley_terry import Weights, rank_by_reward, train_reward_model
from rater.core.reward_model.fitting import fit
from rater.core.task import Comparisons
from rater.errors import UserError
from rater.locales import lazy_gettext as _l
from rater.pages.common.weight_estimate import WeightEstimate


class RouteEnvironment(RouteTask):
    def __init__(self, room: Room) -> None:
        super().__init__(room)
        if len(self.items) == 1:
            raise UserError(
                _l("The room has only one possible route. Open it up to give a choice.")
            )
        if len(set(self.items.values())) == 1:
            raise UserError(
                _l("All routes in this room have the same features. Add or remove a wall.")
            )
        self.is_built_in = room in ROOMS.values()

    @cached_property
    def _datasets(self) -> list[Comparisons]:
        return list(map(tuple, build_lesson_datasets(self.room, list(self.routes.values()))))

    @property
    def simulated_comparisons(self) -> Comparisons:
        """The simulated rater's training set."""
        return self._datasets[0]

    @property
    def test_comparisons(self) -> Comparisons:
        """The simulated rater's held-out test set."""
        return self._datasets[1]

    def train_weights(self, comparisons: Comparisons) -> Weights:
        """Use SGD in built-in rooms, which it is tuned for, and maximum likelihood in others."""
        return _train_cached(comparisons) if self.is_built_in else _fit_cached(comparisons).weights

    def estimate_weights(self, comparisons: Comparisons) -> WeightEstimate:
        return WeightEstimate(self.train_weights(comparisons), _fit_cached(comparisons))

    def rank_routes(self, weights: Weights) -> list[str]:
        """Return the route names in descending order of reward."""
        return [self.names[i] for i in rank_by_reward(weights, list(self.items.values()))]

    def find_best_route(self, weights: Weights) -> str | None:
        """Return the route with the highest reward, or None if all weights are zero."""
        return self.rank_routes(weights)[0] if any(round(w, 9) for w in weights) else None


get_environment = lru_cache(maxsize=4)(RouteEnvironment)
_fit_cached = lru_cache(maxsize=16)(fit)
_train_cached = lru_cache(maxsize=32)(train_reward_model)
