"""Options. pytest reads this file before its command line, whatever tests that names."""

import pytest

from lib import reaper


def pytest_addoption(parser):
    parser.addoption("--long", action="store_true", help="also run the tests marked `long`")
    parser.addoption("--model-minutes", type=float, default=60, help="the longest model run")
    parser.addoption("--model-seed", type=int, help="which steps a model run takes")


@pytest.hookimpl(optionalhook=True)
def pytest_xdist_setupnodes():
    """The workers end with the process that hands them their tests."""
    reaper.start()


def pytest_runtest_setup(item):
    if item.get_closest_marker("long") and not item.config.getoption("--long"):
        pytest.skip("runs with --long")
