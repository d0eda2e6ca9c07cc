"""The policy page: KL-regularised policy optimisation and reward hacking in the gridworld."""
