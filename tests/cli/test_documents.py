"""Tests of directories, HTML and Markdown as the input of the commands and of Python."""

import gzip
import json
from pathlib import Path

import pytest
from support.helpers import invoke_cli
from support.interface_clients import load_cached_pipeline

import treewright
from treewright import InputError, TreewrightWarning

MODEL_OPTIONS = ("--model", "fast", "--lang", "en", "--threads", 1)
PLAIN_TEXT = "Night hunters\n\nThe old owl likes the café & its mice.\n"
SOURCE_BY_FORMAT = {
    "html": "<h1>Night hunters</h1>\r\n<script>x()</script>"
    "<p>The <b>o</b>ld\r\nowl likes the caf&eacute; &amp; its mice.",
    "markdown": "# Night hunters\n```\nx()\n```\n"
    "> The **o**ld\n> owl likes the caf&eacute; &amp; [its](x) mice.",
}
TREEBANK_TEMPLATE = (
    "# sent_id = s\n1\tDogs\tdog\tNOUN\t_\t_\t2\tnsubj\t_\t_\n2\tbark\tbark\tVERB\t_\t_\t0\t{}\t_\t_\n\n"
)


@pytest.fixture(autouse=True)
def change_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def write_files(text_by_name):
    for name, text in text_by_name.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_bytes(gzip.compress(text.encode()) if name.endswith(".gz") else text.encode())


def parse_to_json(*arguments):
    invoke_cli("parse", *MODEL_OPTIONS, *arguments, "-o", "out.jsonl")
    return list(map(json.loads, Path("out.jsonl").read_text(encoding="utf-8").splitlines()))


def slice_words(source, document):
    return [source[slice(*word["span"])] for sentence in document["sentences"] for word in sentence["words"]]


def read_shards(directory):
    return {path.name: path.read_text(encoding="utf-8") for path in sorted(Path(directory).glob("part-*"))}


@pytest.mark.parametrize("markup_format", SOURCE_BY_FORMAT)
def test_pipeline_markup_is_parsed_like_its_text(markup_format):
    nlp = load_cached_pipeline("fast")
    document = nlp(SOURCE_BY_FORMAT[markup_format], input=markup_format)
    assert document.sentences == nlp(PLAIN_TEXT).sentences
    assert document.text == SOURCE_BY_FORMAT[markup_format]
    assert treewright.Phrase(document.sentences[1].word(3), 1, 3).text == "The old owl"


def test_pipeline_paragraph_of_several_segments_has_source_spans():
    source = "<p>" + "The <i>caf&eacute;</i> is open on most days. " * 700
    document = load_cached_pipeline("fast")(source, input="html")
    spans = [word.span for sentence in document for word in sentence.words if word.form == "café"]
    assert spans == [(10 + 45 * index, 21 + 45 * index) for index in range(700)]


@pytest.mark.parametrize(
    ("name", "markup_format", "options", "expected_slice"),
    [
        ("a.htm", "html", (), "o</b>ld"),
        ("a.md.gz", "markdown", (), "o**ld"),
        ("a.txt", "html", ("--input", "html"), "o</b>ld"),
    ],
)
def test_parse_markup_file_spans_index_the_file(name, markup_format, options, expected_slice):
    write_files({name: SOURCE_BY_FORMAT[markup_format]})
    (document,) = parse_to_json(name, *options)
    expected_slices = f"Night hunters The {expected_slice} owl likes the caf&eacute; &amp; its mice .".split()
    assert slice_words(SOURCE_BY_FORMAT[markup_format], document) == expected_slices


@pytest.mark.parametrize(
    ("name", "content", "options"),
    [
        ("a.jsonl", '{"id": "r1", "text": "<p>Owls &amp; mice"}', ()),
        ("a.csv", "id,text\nr1,<p>Owls &amp; mice", ()),
        ("export", "id,body\nr1,<p>Owls &amp; mice", ("--text-field", "body")),
    ],
)
def test_parse_records_declared_as_html_have_spans_in_their_text(name, content, options):
    write_files({name: content})
    (document,) = parse_to_json(name, "--input", "html", *options)
    assert document["id"] == "r1"
    assert slice_words("<p>Owls &amp; mice", document) == ["Owls", "&amp;", "mice"]


def test_parse_directory_document_ids_are_relative_paths():
    write_files(
        {"c/2021/a.txt": "Owls hunt.", "c/2020/a.txt": "Dogs bark.", "c/2020/b c": "<html><p>Cats sleep."}
    )
    assert [document["id"] for document in parse_to_json("c")] == ["2020/a.txt", "2020/b c", "2021/a.txt"]
    sentences = load_cached_pipeline("fast").parse_files(Path("c"))
    assert [(sentence.id, sentence.text) for sentence in sentences] == [
        ("2020_a.txt-1", "Dogs bark."),
        ("2020_b_c-1", "Cats sleep."),
        ("2021_a.txt-1", "Owls hunt."),
    ]


@pytest.mark.parametrize("input_path", ["c", "c/a.md"])
def test_parse_output_path_is_an_input_raises(input_path):
    write_files({"c/a.md": "Dogs *bark*."})
    with pytest.raises(InputError, match="set a different -o"):
        invoke_cli("parse", *MODEL_OPTIONS, input_path, "-o", "c/a.md")
    assert Path("c/a.md").read_text() == "Dogs *bark*."


def test_parse_output_directory_inside_the_input_resumes():
    write_files({"c/a.md": "Dogs *bark*.", "c/z.html": "<p>Owls hunt."})
    arguments = ("parse", *MODEL_OPTIONS, "c", "--output-dir", "c/out", "--shard-size", 1)
    invoke_cli(*arguments)
    shards = read_shards("c/out")
    Path("c/out", max(shards)).unlink()
    invoke_cli(*arguments)
    assert read_shards("c/out") == shards
    assert "# text = Owls hunt.\n" in shards[max(shards)]


def test_parse_shards_of_records_with_another_text_format_do_not_resume():
    write_files({"a.jsonl": '{"text": "Dogs *bark*."}'})
    arguments = ("parse", *MODEL_OPTIONS, "a.jsonl", "--output-dir", "out")
    invoke_cli(*arguments)
    with pytest.raises(InputError, match="different input"):
        invoke_cli(*arguments, "--input", "markdown")


def test_parse_shards_of_version_0_1_0_resume_with_markup_as_plain_text():
    write_files({"a.md": "Dogs *bark*.", "b.md": "Owls *hunt*."})
    arguments = ("parse", *MODEL_OPTIONS, "a.md", "b.md", "--output-dir", "out", "--shard-size", 1)
    invoke_cli(*arguments, "--input", "text")
    settings = json.loads(Path("out/_settings.json").read_text())
    del settings["detects_markup"]
    Path("out/_settings.json").write_text(json.dumps(settings))
    shards = read_shards("out")
    Path("out", max(shards)).unlink()
    invoke_cli(*arguments)
    assert read_shards("out") == shards


def test_search_treebank_directory_reads_only_conllu(capsys):
    write_files(
        {
            "c/x/a.conllu": TREEBANK_TEMPLATE.format("root"),
            "c/b.conllu": TREEBANK_TEMPLATE.format("root"),
            "c/README.md": "Dogs",
        }
    )
    with pytest.warns(TreewrightWarning, match="README.md"):
        invoke_cli("search", 'pattern { N [form="Dogs"] }', "c", "--total")
        assert treewright.count_matches('pattern { N [form="Dogs"] }', "c").total() == 2
    assert capsys.readouterr().out == "2\n"


def test_search_directory_of_markup_is_parsed():
    write_files({"c/a.html": "<p>Owls hunt.<script>Owls</script>", "c/x/b.md": "*Owls* sleep."})
    matches = treewright.search('pattern { N [form="Owls"] }', "c", nlp=load_cached_pipeline("fast"))
    assert [(match.sentence.id, match["N"].span) for match in matches] == [
        ("a.html-1", (3, 7)),
        ("x_b.md-1", (1, 5)),
    ]


def test_check_directory_reports_the_path_of_each_file(capsys):
    write_files({"c/x/a.conllu": TREEBANK_TEMPLATE.format("obj"), "c/LICENSE.txt": "No warranty."})
    invoke_cli("check", "c", "--no-model", "--min-score", 1)
    assert capsys.readouterr().out.startswith("c/x/a.conllu:")
    assert treewright.check("c", model=None)[0].location.startswith("c/x/a.conllu:")
