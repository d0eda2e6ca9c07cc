"""The algorithms: standard library only, no I/O and no learner-facing text.

features    the numbers that a reward model sees of an item, such as (length, near_wall, turns)
weights     one number per feature; the reward is their dot product with the features
comparison  (feats_a, feats_b, chose_a), where chose_a is 1 for A, 0 for B and 0.5 for a tie
"""
