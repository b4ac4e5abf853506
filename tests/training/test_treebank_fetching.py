"""Fetching the treebanks of a recipe from a local git repository."""

import subprocess

import pytest
from support.helpers import run_cli

from treewright import InputError
from treewright.training.recipe_loader import read_recipe_data
from treewright.training.treebank_fetching import fetch_treebanks


@pytest.fixture(scope="module")
def repository_url(tmp_path_factory):
    """A repository with the tags r1 and r2, whose train file is in two parts."""
    directory = tmp_path_factory.mktemp("repository")

    def run_git(*arguments):
        identity = ["-c", "user.name=Test", "-c", "user.email=test@example.org"]
        subprocess.run(["git", "-C", directory, *identity, *arguments], check=True, capture_output=True)

    run_git("init")
    for tag in ("r1", "r2"):
        for split in ("train-a", "train-b", "dev", "test"):
            (directory / f"xx_toy-ud-{split}.conllu").write_bytes(f"# {tag} {split}\n".encode())
        run_git("add", ".")
        run_git("commit", "-m", tag)
        run_git("tag", tag)
    return directory.as_uri()


def write_recipe(directory, url, tag="r1", name="xx_toy"):
    text = f'[[treebank]]\nurl = "{url}"\ntag = "{tag}"\n'
    text += f'train = ["treebanks/{name}-ud-train.conllu"]\ndev = ["treebanks/{name}-ud-dev.conllu"]\n'
    (directory / "recipe.toml").write_text(text)
    return directory / "recipe.toml"


def test_fetch_command_writes_joined_splits_of_tag(repository_url, tmp_path):
    result = run_cli("fetch", write_recipe(tmp_path, repository_url), "--data", tmp_path / "data")
    assert result.returncode == 0, result.stderr
    assert {path.name: path.read_text() for path in (tmp_path / "data/treebanks").iterdir()} == {
        "xx_toy-ud-train.conllu": "# r1 train-a\n# r1 train-b\n",
        "xx_toy-ud-dev.conllu": "# r1 dev\n",
        "xx_toy-ud-test.conllu": "# r1 test\n",
    }


def test_fetch_treebanks_keeps_existing_file(repository_url, tmp_path):
    (tmp_path / "treebanks").mkdir()
    (tmp_path / "treebanks/xx_toy-ud-dev.conllu").write_text("# edited\n")
    fetch_treebanks(read_recipe_data(write_recipe(tmp_path, repository_url, "r2"), None))
    assert (tmp_path / "treebanks/xx_toy-ud-dev.conllu").read_text() == "# edited\n"
    assert (tmp_path / "treebanks/xx_toy-ud-train.conllu").read_text().startswith("# r2")


@pytest.mark.parametrize(
    ("settings", "expected_message"),
    [
        ({"tag": "r9"}, "cannot fetch the tag r9"),
        ({"tag": ""}, "has no url or no tag"),
        ({"name": "xx_other"}, "has no xx_other-ud-train.conllu at r1; its CoNLL-U files are: xx_toy"),
    ],
)
def test_fetch_treebanks_invalid_source_raises_and_writes_nothing(
    repository_url, tmp_path, settings, expected_message
):
    with pytest.raises(InputError, match=expected_message):
        fetch_treebanks(read_recipe_data(write_recipe(tmp_path, repository_url, **settings), None))
    assert not (tmp_path / "treebanks").exists()
