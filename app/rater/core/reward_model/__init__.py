"""Reward models learned from pairwise comparisons, independent of what is being compared."""
