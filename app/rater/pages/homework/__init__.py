"""The homework page: the learner implements the six functions of the reward-model lesson."""
