"""The scores page: Bradley-Terry scores from a few judgments, then a policy gradient on them."""
