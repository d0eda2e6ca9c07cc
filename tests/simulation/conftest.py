"""Puts every test in this directory into the slow tier."""

import pytest


def pytest_itemcollected(item):
    item.add_marker(pytest.mark.slow)
