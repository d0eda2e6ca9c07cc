"""The rate page: the learner compares routes, and a reward model is trained on the answers."""
