import pytest
from support.helpers import parse_sentences
from support.sample_data import IMPLAUSIBLE_TREE
from support.server_process import start_server


@pytest.fixture(scope="session")
def reparsed_implausible_tree(nlp):
    """The model's own parse of the words of IMPLAUSIBLE_TREE."""
    return nlp.complete(*parse_sentences(IMPLAUSIBLE_TREE), overwrite=True)


@pytest.fixture(scope="session")
def server():
    with start_server("--threads", 2, "--max-body", 1, "--max-queue", 20) as client:
        yield client


@pytest.fixture(scope="session")
def file_server(tmp_path_factory):
    """A server with `--file`. Each test writes its own content to `file_server.path`."""
    path = tmp_path_factory.mktemp("treebank") / "work.conllu"
    with start_server("--file", path, "--lang", "en") as client:
        client.path = path
        yield client
