"""What a test does when its browser or server is not installed."""

import os

import pytest


def missing(reason):
    """Skip; but where everything should have been installed, fail."""
    if os.environ.get("QPI_TEST_REQUIRE_ALL"):
        pytest.fail(reason)
    pytest.skip(reason)
