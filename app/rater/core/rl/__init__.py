"""Policy optimisation for any task that is described as an `MDP`.

The objective is that of RLHF: E[reward] - beta * KL(policy || reference), where the reference is
the policy before training and beta is the KL coefficient. In language model terms, a start state
is a prompt, a transition is a token and a trajectory is a completion.
"""
