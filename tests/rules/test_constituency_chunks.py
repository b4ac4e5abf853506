"""Tests of noun phrases from constituency trees. The Portuguese trees are examples from Oliveira et al."""

import pytest
from support.helpers import build_sentence, build_tagged_sentence

from treewright import InputError, Sentence, TreewrightWarning
from treewright.formats.constituency import read_constituency_trees
from treewright.render.brackets import format_brackets
from treewright.rules.constituency_chunks import ChunkProjector

SIMTREEML_TREE = """<?xml version="1.0"?>
<extract><source>CF45-3 O senador catarinense ainda hesita.</source>
<tree cat="fcl" fun="STA">
  <tree cat="np" fun="SUBJ"><t cat="art">O</t><t cat="n" args="&lt;np-def&gt; M S">senador</t>
    <tree cat="adjp" fun="N&lt;"><t cat="adj">catarinense</t></tree></tree>
  <tree cat="advp"><t cat="adv">ainda</t></tree><tree cat="vp"><t cat="v-fin">hesita</t></tree>
  <punct ort="."/>
</tree></extract>"""
FLORESTA_PENN_TREE = """#2 CP1-2 O 7 e Meio é um ex-libris da noite algarvia.
(STA+fcl (SUBJ+np (>N+art O) (H+prop 7_e_Meio)) (P+v-fin é)
  (SC+np (>N+art um) (H+n ex-libris)
    (N<+pp (H+prp de) (P<+np (>N+art a) (H+n noite) (N<+adj algarvia)))) (.))"""
AD_TREE = """<s>
CF0-1 O cachorro cansado dormiu na sombra fresca.
A1
STA:fcl
SUBJ:np
=>N:art('o' M S)\tO
=H:n('cachorro' M S)\tcachorro
=N<:adjp
==H:adj('cansado' M S)\tcansado
P:v-fin('dormir')\tdormiu
ADVL:pp
=H:prp('em' <sam->)\tem
=P<:np
==>N:art('o' <-sam> F S)\ta
==H:n('sombra' F S)\tsombra
==N<:adj('fresco' F S)\tfresca
.
</s>"""
ENGLISH_PENN_TREE = """( (S (NP-SBJ (NP (DT The) (NN mayor)) (PP (IN of) (NP (NNP Oslo))))
  (VP (VBD met) (NP (PRP us)) (S (NP-SBJ (-NONE- *)))) (. .)) )"""


def load_projector(directory, text):
    (directory / "trees").write_text(text, encoding="utf-8-sig", newline="\r\n")
    return ChunkProjector(read_constituency_trees(directory / "trees"))


@pytest.mark.parametrize(
    ("trees", "expected"),
    [
        (SIMTREEML_TREE, "[NP O senador catarinense] ainda hesita ."),
        (FLORESTA_PENN_TREE, "[NP O 7 e Meio] é [NP um ex-libris] de [NP a noite algarvia] ."),
        (AD_TREE, "[NP O cachorro cansado] dormiu em [NP a sombra fresca] ."),
        ("(NP (DT the) (JJ big) (, ,) (JJ red) (NN dog) (, ,) (JJ wet))", "[NP the big , red dog] , wet"),
        (
            "(X+np (>N+art o) (H+n senador) (N<+adj gaúcho) (N<+prop Silva))",
            "[NP o senador gaúcho] [NP Silva]",
        ),
        (ENGLISH_PENN_TREE, "[NP The mayor] of [NP Oslo] met [NP us] ."),
    ],
)
def test_project_chunks_each_format_yields_minimal_noun_phrases(tmp_path, trees, expected):
    forms = expected.replace("[NP ", "").replace("]", "").split()
    sentence = build_tagged_sentence(" ".join(f"{form}/X" for form in forms))
    (chunked,) = load_projector(tmp_path, trees).project_chunks([sentence])
    assert format_brackets(chunked) == expected + "\n"


def test_project_chunks_contraction_inside_multiword_matches_by_id(tmp_path):
    rows = ("1 Presidente", "2-3 da", "2 de _ ADP", "3 a", "4 República", "5 fala")
    tree = "# CF1-1\n(STA+fcl (SUBJ+np (H+prop Presidente_da_República)) (P+v-fin fala))"
    projector = load_projector(tmp_path, tree)
    sentences = [
        build_sentence("# sent_id = CF1-1", *rows),
        build_sentence("# sent_id = CF1-1", "1 Outra"),
        build_sentence("# sent_id = x", "1 a"),
    ]
    (chunked,) = projector.project_chunks(sentences)
    assert format_brackets(chunked) == "[NP Presidente] de [NP a República] fala\n"
    assert projector.projected_count == 1
    assert projector.text_mismatch_ids == ["CF1-1"]
    assert projector.missing_tree_ids == ["x"]


def test_chunk_projector_unclosed_tree_before_header_warns(tmp_path):
    with pytest.warns(TreewrightWarning, match="trees:2: skipped 1 trees"):
        load_projector(tmp_path, f"#1 CP1-1\n(UTT+np (H+n a)\n{FLORESTA_PENN_TREE}")


@pytest.mark.parametrize(
    ("text", "expected_message"),
    [
        ("Plain text.", "found no constituency trees"),
        (ENGLISH_PENN_TREE[:-1], "trees:1: this tree's brackets are not closed"),
        (ENGLISH_PENN_TREE + ")", r"trees:2: '\)' is outside any tree"),
        (SIMTREEML_TREE[:-3], "not well-formed XML"),
        ("(S " * 400 + "(N a)" + ")" * 400, "more than 100 levels deep"),
    ],
)
def test_chunk_projector_invalid_trees_raise(tmp_path, text, expected_message):
    with pytest.raises(InputError, match=expected_message):
        load_projector(tmp_path, text)


@pytest.mark.parametrize(
    ("status", "overwrite", "expected_label"),
    [("draft", False, "XX"), ("draft", True, "NP"), ("done", True, "XX")],
)
def test_project_chunks_given_tags_are_kept_unless_overwritten(tmp_path, status, overwrite, expected_label):
    sentence = Sentence.from_forms(["Dogs", "bark"])
    sentence.comments, sentence.misc = [f"# status = {status}"], ["Chunk=B-XX", "Chunk=O"]
    projector = load_projector(tmp_path, "(S (NP (NNS Dogs)) (VP (VBP bark)))")
    (chunked,) = projector.project_chunks([sentence], overwrite=overwrite)
    assert chunked.misc == [f"Chunk=B-{expected_label}", "Chunk=O"]
