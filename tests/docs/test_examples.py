"""The examples in the README and the docs run, and produce the documented output."""

import json
import os
import re
import shlex
import shutil
import subprocess
import tomllib
from pathlib import Path

import pytest
import typer
from support.helpers import BIN_DIRECTORY
from support.server_process import start_server

from treewright.cli.application import app
from treewright.experiments.plan import read_plan
from treewright.render.json_output import OptionalFields, format_document_json
from treewright.rules.enhanced.profile import read_profile
from treewright.training.recipe_loader import build_recipe

REPOSITORY_ROOT = Path(__file__).parents[2]
PAGE_PATHS = [
    REPOSITORY_ROOT / "README.md",
    REPOSITORY_ROOT / "CONTRIBUTING.md",
    *sorted(REPOSITORY_ROOT.glob("docs/*.md")),
]


def find_code_blocks(page, language):
    return re.findall(rf"(?ms)^```{language}\n(.*?)^```", page.read_text(encoding="utf-8"))


def find_indented_commands(page, program):
    """Return the command lines of `program` that the page lists without output."""
    text = page.read_text(encoding="utf-8").replace("\\\n", "")
    return re.findall(rf"(?m)^ {{4,}}({program} .*)", text)


def parametrize_pages(language):
    return pytest.mark.parametrize(
        "page", [page for page in PAGE_PATHS if find_code_blocks(page, language)], ids=lambda page: page.name
    )


@parametrize_pages("console")
def test_console_examples_print_documented_output(page, tmp_path):
    environment = os.environ | {"PATH": f"{BIN_DIRECTORY}{os.pathsep}{os.environ['PATH']}"}
    for command, expected_output in re.findall(
        r"(?m)^\$ (.*)\n((?:(?!\$ ).*\n)*)", "".join(find_code_blocks(page, "console"))
    ):
        result = subprocess.run(
            command, shell=True, cwd=tmp_path, env=environment, capture_output=True, encoding="utf-8"
        )
        assert result.stdout.rstrip() == expected_output.rstrip(), command
        assert result.stderr == "", command


@parametrize_pages("python")
def test_python_examples_pass_their_assertions(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    exec("\n".join(find_code_blocks(page, "python")), {})


def test_documented_commands_have_valid_options():
    commands = typer.main.get_command(app).commands
    # Brackets mark a synopsis, and braces need a shell.
    lines = [
        line
        for page in PAGE_PATHS
        for line in find_indented_commands(page, "treewright")
        if not set(line) & set("[{")
    ]
    assert lines
    for line in lines:
        _, name, *arguments = shlex.split(line, comments=True)
        commands[name].make_context(name, arguments)


def test_docs_contain_every_option():
    docs_text = "".join(page.read_text(encoding="utf-8") for page in PAGE_PATHS)
    commands = typer.main.get_command(app).commands.values()
    options = {name for command in commands for option in command.params for name in option.opts}
    assert {name for name in options if name[:2] == "--"} - set(re.findall(r"--[\w-]+", docs_text)) == set()


@pytest.mark.skipif(not shutil.which("curl"), reason="needs curl")
def test_curl_examples_succeed(tmp_path):
    (tmp_path / "text.txt").write_text("I saw men with hats.")
    requests = find_indented_commands(REPOSITORY_ROOT / "docs/server.md", "curl")
    assert requests
    with start_server("--threads", 1) as server:
        for line in requests:
            command = shlex.split(line.replace("http://127.0.0.1:8000", server.address))
            response = subprocess.check_output([*command, "--fail", "--noproxy", "*"], cwd=tmp_path)
            assert "hats" in response.decode(), line


@parametrize_pages("toml")
def test_toml_examples_load_with_documented_values(page, tmp_path):
    (tmp_path / "corpora").mkdir()
    for name in ("parser.toml", "corpora/train.conllu", "corpora/dev.conllu", "corpora/test.conllu"):
        (tmp_path / name).touch()
    path = tmp_path / "example.toml"
    for block in find_code_blocks(page, "toml"):
        expected_settings = tomllib.loads(block)
        if (
            "raw" in expected_settings and "treebank" not in expected_settings
        ):  # Complete this fragment of a recipe.
            block += '[[treebank]]\ntrain = ["a.conllu"]'
        path.write_text(block, encoding="utf-8")
        if page.name == "enhanced.md":
            assert set(read_profile(path, None).use) == set(expected_settings["use"])
        elif page.name == "experiments.md":
            assert read_plan(path).baseline.name == expected_settings["baseline"]
        elif "raw" in expected_settings:
            assert build_recipe(path, {}).raw[0].lang == expected_settings["raw"][0]["lang"]
        else:
            train_paths = build_recipe(path, {}).treebanks[0].train
            assert [Path(train_path).name for train_path in train_paths] == expected_settings["treebank"][0][
                "train"
            ]


def test_json_example_has_same_keys_as_output(nlp):
    (expected,) = json.loads(find_code_blocks(REPOSITORY_ROOT / "docs/usage.md", "json")[0])["sentences"]
    (actual,) = json.loads(format_document_json(nlp("Go"), OptionalFields()))["sentences"]
    assert expected.keys() == actual.keys()
    assert expected["words"][0].keys() == actual["words"][0].keys()


@pytest.mark.parametrize("page", PAGE_PATHS, ids=lambda page: page.name)
def test_relative_links_resolve(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8")):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)", target.read_text(encoding="utf-8"))
            assert anchor in [
                re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings
            ]
