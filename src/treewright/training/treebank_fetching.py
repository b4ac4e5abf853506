"""Fetch the treebanks of a recipe from their git repositories."""

import os
import re
import shutil
import subprocess
import tempfile
from pathlib import Path

from treewright.errors import InputError
from treewright.filesystem.atomic_write import replace_file_atomically
from treewright.progress import logger
from treewright.training.recipe import Recipe, Treebank

_SPLIT_SUFFIX_PATTERN = re.compile(r"-ud-(train|dev|test)\.conllu$")


def fetch_treebanks(recipe: Recipe) -> None:
    """Download the missing train and dev files of `recipe`, and the test files of the same treebanks.

    Existing files are never replaced.
    """
    incomplete_treebanks = [treebank for treebank in recipe.treebanks if _list_missing_paths(treebank)]
    for treebank in incomplete_treebanks:
        if not (treebank.url and treebank.tag):
            raise InputError(
                f"{_list_missing_paths(treebank)[0]}: missing, and its [[treebank]] has no url or no tag; "
                'set url to a git repository, and tag to a release such as "r2.19"'
            )
    for treebank in incomplete_treebanks:
        _fetch_treebank(treebank)
    logger.info(f"fetched {len(incomplete_treebanks)} of {len(recipe.treebanks)} treebanks; none is missing")
    if missing_paths := [path for path in recipe.list_data_files() if not Path(path).exists()]:
        logger.info(f"the recipe also needs these files, which are not treebanks: {', '.join(missing_paths)}")


def _list_missing_paths(treebank: Treebank) -> list[Path]:
    return [path for path in map(Path, treebank.train + treebank.dev) if not path.exists()]


def _fetch_treebank(treebank: Treebank) -> None:
    logger.info(f"fetching {treebank.url} at {treebank.tag}")
    with tempfile.TemporaryDirectory() as temporary_directory:
        checkout_directory = Path(temporary_directory)
        _clone_repository(treebank.url, str(treebank.tag), checkout_directory)
        for path in _list_missing_paths(treebank):
            if not (part_paths := _find_parts(checkout_directory, path)):
                file_names = ", ".join(
                    sorted(candidate_path.name for candidate_path in checkout_directory.glob("*.conllu"))
                )
                raise InputError(
                    f"{treebank.url} has no {path.name} at {treebank.tag}; "
                    f"its CoNLL-U files are: {file_names or 'none'}"
                )
            test_path = path.with_name(_SPLIT_SUFFIX_PATTERN.sub("-ud-test.conllu", path.name))
            if not test_path.exists() and (test_part_paths := _find_parts(checkout_directory, test_path)):
                _concatenate_files(test_part_paths, test_path)
            _concatenate_files(part_paths, path)


def _clone_repository(url: str, tag: str, directory: Path) -> None:
    if not shutil.which("git"):
        raise InputError("fetching treebanks requires git on the PATH; install git")
    # Line endings must be those of the release, and a symbolic link must not read a file of this machine.
    settings = ["--config=core.autocrlf=false", "--config=core.symlinks=false"]
    result = subprocess.run(
        ["git", "clone", "--quiet", "--depth=1", f"--branch={tag}", *settings, "--", url, directory],
        capture_output=True,
        text=True,
        errors="replace",
        env=os.environ | {"GIT_TERMINAL_PROMPT": "0"},
    )
    if result.returncode:
        raise InputError(f"cannot fetch the tag {tag} of {url}: {result.stderr.strip()}")


def _find_parts(checkout_directory: Path, path: Path) -> list[Path]:
    """Return the file that has the name of `path`, or the parts of a large file, such as `NAME-a.conllu`."""
    pattern = re.compile(rf"{re.escape(path.stem)}(-[a-z](-?\d)?)?{re.escape(path.suffix)}")
    return sorted(
        candidate_path
        for candidate_path in checkout_directory.iterdir()
        if pattern.fullmatch(candidate_path.name)
    )


def _concatenate_files(part_paths: list[Path], path: Path) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    with replace_file_atomically(path) as temporary_path, temporary_path.open("wb") as output:
        for part_path in part_paths:
            output.write(part_path.read_bytes())
