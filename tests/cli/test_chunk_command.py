import json

from support.helpers import build_conllu, parse_sentences, run_cli

GOLD = build_conllu(
    "# sent_id = s1",
    "1 Sit sit VERB _ _ 0 root _ Bare|Bare",
    "2 on on ADP _ _ 4 case",
    "3 the the DET _ _ 4 det",
    "4 mat mat NOUN _ _ 1 obl",
)


def test_chunk_given_tree_extracts_chunks_and_keeps_given_tags():
    result = run_cli("chunk", stdin=GOLD + GOLD.replace("Bare|Bare", "Chunk=B-Mine").replace("s1", "s2"))
    extracted, given = parse_sentences(result.stdout)
    assert extracted.misc == ["Bare|Bare|Chunk=B-VP", "Chunk=B-PP", "Chunk=B-NP", "Chunk=I-NP"]
    assert given.misc[:2] == ["Chunk=B-Mine", "_"]
    assert given.heads == [0, 4, 4, 1]
    assert given.deps[0] == "_"
    assert result.stderr == ""


def test_chunk_json_output_lists_chunks():
    result = run_cli("chunk", "--output", "json", stdin="The dog barked.")
    (document,) = map(json.loads, result.stdout.splitlines())
    expected = {"label": "NP", "text": "The dog", "first": 1, "last": 2, "head": 2, "span": [0, 7]}
    assert document["sentences"][0]["chunks"][0] == expected


def test_chunk_constituency_reports_sentences_without_tree(tmp_path):
    (tmp_path / "trees").write_text("(S (VB Sit) (PP (IN on) (NP (DT the) (NN mat))))")
    options = ("--constituency", tmp_path / "trees", "--output", "brackets")
    result = run_cli("chunk", *options, stdin=GOLD + build_conllu("# sent_id = s2", "1 Go"))
    assert result.stdout == "Sit on [NP the mat]\n"
    assert result.stderr == "merged sentences: 1\nomitted sentences with no tree (1): s2\n"
