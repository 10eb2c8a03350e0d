"""Options. pytest reads this file before its command line, whatever tests that names."""

import pytest


def pytest_addoption(parser):
    parser.addoption("--long", action="store_true", help="also run the tests marked `long`")
    parser.addoption("--model-steps", type=int, default=2000, help="how far test_model.py goes")
    parser.addoption("--model-minutes", type=float, default=60, help="unless this comes first")
    parser.addoption("--model-seed", type=int, default=1, help="which steps it takes")


def pytest_runtest_setup(item):
    if item.get_closest_marker("long") and not item.config.getoption("--long"):
        pytest.skip("runs with --long")
