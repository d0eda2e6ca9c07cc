"""Reply generation as an MDP, whose reference policy is the pretrained model."""

from collections.abc import Callable, Iterator, Sequence
from math import log
from random import Random

from rater.core.chatbot.phrases import MAX_PHRASES, Reply, get_phrase_features
from rater.core.chatbot.pretraining import STOP, DecoderState, count_next_phrases
from rater.core.reward_model.bradley_terry import Features
from rater.core.rl.mdp import MDP, TimeIndexedPolicy, Trajectory, Transition


class ReplyMDP(MDP[DecoderState, str]):
    """An action is the next phrase or STOP. Truncation at the horizon has no penalty."""

    def __init__(
        self,
        prompts: Sequence[str],
        get_features: Callable[[str, str], Features] = get_phrase_features,  # (prompt, phrase)
        horizon: int = MAX_PHRASES,
    ) -> None:
        zeros = (0,) * len(get_features(prompts[0], "right"))

        def generate_transitions(state: DecoderState) -> Iterator[Transition[DecoderState, str]]:
            for phrase, count in count_next_phrases(state).items():
                if phrase == STOP:
                    yield Transition(STOP, None, zeros, log(count))
                else:
                    features = get_features(state.prompt, phrase)
                    yield Transition(phrase, state.append_phrase(phrase), features, log(count))

        super().__init__(list(map(DecoderState, prompts)), generate_transitions, horizon, zeros)

    def decode_reply(self, trajectory: Trajectory) -> Reply:
        state = self.transitions[trajectory[0]].next_state
        assert state  # the corpus has no empty example, so the first action is never STOP
        return Reply(state.prompt, tuple([p for p in self.get_labels(trajectory) if p != STOP]))

    def sample_replies(self, policy: TimeIndexedPolicy, count: int, rng: Random) -> list[Reply]:
        """Sample `count` replies in total, cycling through the prompts."""
        return list(map(self.decode_reply, self.sample_trajectories(policy, count, rng)))
