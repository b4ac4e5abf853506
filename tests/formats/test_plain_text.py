"""Reconstructing raw text from a treebank."""

from support.helpers import build_conllu, parse_sentences

from treewright.formats.plain_text import reconstruct_raw_text


def test_reconstruct_raw_text_without_space_after_uses_text_comment():
    treebank = build_conllu(
        "# text = Hi, you", "1 Hi", "2 ,", "3 you", "", "# newpar", "1 Go _ _ _ _ _ _ _ SpaceAfter=No", "2 !"
    )
    assert reconstruct_raw_text(parse_sentences(treebank)) == "Hi, you \n\nGo! "
