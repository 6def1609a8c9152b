"""The order of the tests."""
import pytest


def pytest_addoption(parser):
    parser.addoption("--reverse", action="store_true", help="run the files, and the tests in each, in reverse order")


@pytest.hookimpl(trylast=True)  # After pytest has grouped the tests that share a fixture.
def pytest_collection_modifyitems(config, items):
    if config.getoption("reverse"):
        items.reverse()
