"""Writing and resuming an output directory of shards."""

import json
import shutil
import subprocess
import sys
from xml.etree import ElementTree

import pytest
from support.helpers import (
    assert_cli_error,
    build_conllu,
    format_jsonl,
    read_concatenated_shards,
    run_cli,
    wait_until,
)

import treewright
from treewright import InputError, Record, load
from treewright.cli.output import OutputFormat
from treewright.cli.shard_output import write_shards
from treewright.formats.detection import InputFormat
from treewright.model_format.directory import find_model_directory
from treewright.render.json_output import OptionalFields
from treewright.shards.output_directory import open_output_directory
from treewright.shards.partitioning import partition_inputs

TEXTS_BY_ID = {f"r{index}": f"Ann has {index} cats" for index in range(11)} | {"empty": None, "last": None}


def write_records(path, records):
    """Write shards of two unparsed records, and return the indices of the shards that were written."""
    written_indices = []
    with open_output_directory(path, "txt", {"lang": "en"}) as directory:
        for shard in directory.iter_pending_shards(partition_inputs(records, 2)):
            directory.write_shard(shard, [record.text for record in shard.inputs])
            written_indices.append(shard.shard_index)
    return written_indices


def write_texts(path, texts):
    return write_records(path, (Record(text, text) for text in texts))


def test_output_directory_file_names_are_stable(tmp_path):
    write_records(tmp_path, [Record("a", "Go."), Record(7, "Да.")])
    names = {path.name for path in tmp_path.iterdir()} - {".lock"}
    assert names == {"_settings.json", "_SUCCESS", "part-000000-3e6b26a5ea8780ce.txt"}
    assert (tmp_path / "_settings.json").read_text() == '{\n  "lang": "en"\n}\n'


def test_output_directory_resume_writes_only_missing_shards(tmp_path):
    assert write_texts(tmp_path, "abcde") == [0, 1, 2]
    next(tmp_path.glob("part-000001-*")).unlink()
    assert write_texts(tmp_path, "abcde") == [1]
    assert write_texts(tmp_path, "abcde") == []
    assert read_concatenated_shards(tmp_path) == "abcde"


@pytest.mark.parametrize("texts", ["ABCDEF", "abcd", "bcdefg", "abcde", ""])
def test_output_directory_different_input_raises_and_writes_nothing(tmp_path, texts):
    write_texts(tmp_path, "abcdef")
    next(tmp_path.glob("part-000001-*" if texts.startswith("a") else "part-000000-*")).unlink()
    original_output = read_concatenated_shards(tmp_path)
    with pytest.raises(InputError, match="was produced from different input"):
        write_texts(tmp_path, texts)
    assert read_concatenated_shards(tmp_path) == original_output


def test_output_directory_corrected_input_reuses_completed_shards(tmp_path):
    def iter_texts_then_raise():
        yield from "abc"
        raise InputError("invalid record")

    with pytest.raises(InputError, match="invalid record"):
        write_texts(tmp_path, iter_texts_then_raise())
    assert write_texts(tmp_path, "abcde") == [1, 2]
    assert read_concatenated_shards(tmp_path) == "abcde"


def test_output_directory_shards_without_settings_raises(tmp_path):
    (tmp_path / "part-00000").write_text("output of another program")
    with pytest.raises(InputError, match="has shards, but no valid _settings"):
        write_texts(tmp_path, "ab")


def test_parse_output_dir_killed_run_resumes_with_identical_output(tmp_path):
    arguments = ["parse", "--output-dir", tmp_path, "--shard-size", "3"]
    jsonl = format_jsonl(TEXTS_BY_ID)
    with subprocess.Popen([sys.executable, "-m", "treewright", *arguments], stdin=subprocess.PIPE) as process:
        try:
            # The blank lines fill the read buffers, so the process parses the records and then blocks.
            process.stdin.write((format_jsonl(dict(list(TEXTS_BY_ID.items())[:8])) + "\n" * 200_000).encode())
            process.stdin.flush()
            wait_until(lambda: len(list(tmp_path.glob("part-*"))) == 2)
            assert_cli_error(run_cli(*arguments), "another run is writing to this directory")
        finally:
            process.kill()
    inodes_by_path = {path: path.stat().st_ino for path in tmp_path.glob("part-*")}
    (tmp_path / ".treewright-0.part").write_text("incomplete shard")
    assert not (tmp_path / "_SUCCESS").exists()

    result = run_cli(*arguments, "--threads", 1, stdin=jsonl)
    assert result.returncode == 0
    assert result.stderr == "treewright: shards that were already finished: 2\n"
    assert {path: path.stat().st_ino for path in inodes_by_path} == inodes_by_path
    assert read_concatenated_shards(tmp_path) == run_cli("parse", stdin=jsonl).stdout
    assert (tmp_path / "_SUCCESS").exists()
    assert not list(tmp_path.glob("*.part"))
    assert_cli_error(run_cli(*arguments, "--lang", "pt", stdin=jsonl), "lang was None and is 'pt'")


def test_parse_output_dir_file_inputs_match_unsharded_output(tmp_path):
    texts_by_name = dict.fromkeys(["a.txt", "b.txt", "d.txt"], "Dogs bark. No final space")
    texts_by_name |= {
        "c.conllu": build_conllu("1 Go"),
        "e.txt": " \n",
        "f.jsonl": format_jsonl({"none": None}),
    }
    paths = [tmp_path / name for name in sorted(texts_by_name)]
    for path in paths:
        path.write_text(texts_by_name[path.name])
    run_cli("parse", *paths, "--output-dir", tmp_path / "out", "--shard-size", 2)
    assert len(list(tmp_path.glob("out/part-*.conllu"))) == 2
    assert read_concatenated_shards(tmp_path / "out") == run_cli("parse", *paths).stdout


def test_parse_output_dir_resumes_existing_svg_shards(tmp_path):
    jsonl = format_jsonl({"a": "Go", "b": None, "c": "Stop"})
    write_shards(
        treewright.load("fast"),
        [Record("a", "Go"), Record("b", "")],
        tmp_path,
        input_format=InputFormat.auto,
        output_format=OutputFormat.svg,
        optional_fields=OptionalFields(),
        field_names=(),
        overwrite=False,
        shard_size=2,
        ray_address=None,
        cpus_per_task=1,
    )
    run_cli(
        "parse",
        "--model",
        "fast",
        "--output",
        "svg",
        "--output-dir",
        tmp_path,
        "--shard-size",
        2,
        stdin=jsonl,
    )
    images = [ElementTree.parse(path) for path in sorted(tmp_path.glob("part-*.svg"))]
    forms = [[node.text for node in image.iter() if node.get("class") == "form"] for image in images]
    assert forms == [["Go"], ["Stop"]]


def test_fingerprint_depends_on_content_of_model_and_rule_files(nlp, tmp_path):
    model_directory = shutil.copytree(find_model_directory("base"), tmp_path / "model")
    assert load(model_directory, threads=3).fingerprint() == nlp.fingerprint()
    manifest_path = model_directory / "manifest.json"
    manifest_path.write_text(json.dumps(json.loads(manifest_path.read_bytes()) | {"name": "other"}))
    profile_path = tmp_path / "profile.toml"
    profile_path.write_text('use = ["markers"]')
    modified_nlp = load(model_directory, profile=profile_path)
    fingerprint = modified_nlp.fingerprint()
    profile_path.write_text('use = ["control"]')
    assert fingerprint["model"] != nlp.fingerprint()["model"]
    assert fingerprint["profile"] != modified_nlp.fingerprint()["profile"]
