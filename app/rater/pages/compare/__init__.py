"""The compare page: why RLHF collects pairwise comparisons instead of absolute scores."""
