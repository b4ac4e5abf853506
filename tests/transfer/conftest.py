from functools import cache

import pytest

from treewright.transfer.alignment import aligner
from treewright.transfer.model_stages import ModelStages

load_cached_stages = cache(ModelStages)


@pytest.fixture(autouse=True)
def cache_model_stages(monkeypatch):
    monkeypatch.setattr(aligner, "ModelStages", load_cached_stages)
