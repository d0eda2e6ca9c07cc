"""A package per page. Each section of a page is a pure function from the state to a typed view.

The section "rate.model.intervals" is `build_intervals_view` in rate/model.py, rendered by
templates/rate/intervals.html. A section named after its module has two parts: "rate.history".
"""
