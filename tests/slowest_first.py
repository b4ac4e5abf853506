"""A pytest plugin that starts the slowest files first.

Each file runs in one worker, so a slow file that started late would leave the other worker idle.
"""

from pathlib import Path

TESTS_DIRECTORY = Path(__file__).parent
SLOWEST_FILES = (
    "training/test_train_model.py",
    "training/test_architectures.py",
    "integrations/test_ray.py",
    "experiments/test_runner.py",
    "transfer/test_transfer_workflow.py",
)


def pytest_collection_modifyitems(items):
    ranks = {(TESTS_DIRECTORY / name).resolve(strict=True): rank for rank, name in enumerate(SLOWEST_FILES)}
    items.sort(key=lambda item: ranks.get(item.path.resolve(), len(ranks)))
