import os

import pytest
from hypothesis import settings
from support.interface_clients import BUNDLED_MODEL_NAMES, load_cached_pipeline

# Ray reads these variables on import. The second binds Ray to the loopback interface, on Linux too.
os.environ |= {"RAY_USAGE_STATS_ENABLED": "0", "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0"}

settings.register_profile("repeatable", derandomize=True, deadline=None, database=None)
settings.load_profile("repeatable")


@pytest.fixture(scope="session")
def nlp():
    return load_cached_pipeline("base")


@pytest.fixture(scope="session", params=BUNDLED_MODEL_NAMES)
def model(request):
    """The name of each bundled model."""
    return request.param
