import pytest
from support.helpers import build_sentence
from support.parallel_sentences import BELARUSIAN_TEXTS, RUSSIAN_TEXTS, project_sentences

from treewright import InputError


def test_parallel_rows_blank_lines_preserve_sentence_pairing():
    target = [BELARUSIAN_TEXTS[0], "", BELARUSIAN_TEXTS[1]]
    text_source = [RUSSIAN_TEXTS[0], " ", RUSSIAN_TEXTS[1], ""]
    parsed_source = project_sentences(RUSSIAN_TEXTS, RUSSIAN_TEXTS)
    sentences = project_sentences(target, text_source, parsed_source)
    assert [sentence.comment("source_text") for sentence in sentences] == RUSSIAN_TEXTS
    assert [sentence.comment("source_text_2") for sentence in sentences] == RUSSIAN_TEXTS


@pytest.mark.parametrize(
    ("target", "source", "expected_message"),
    [
        (BELARUSIAN_TEXTS, RUSSIAN_TEXTS[:1], "1 in the source and 2 in the target"),
        (BELARUSIAN_TEXTS, [RUSSIAN_TEXTS[0], "", RUSSIAN_TEXTS[1]], "a blank line counts"),
        (["", BELARUSIAN_TEXTS[1]], RUSSIAN_TEXTS, "target:1: this line is blank"),
        (
            [build_sentence(f"# sent_id = {sentence_id}", "1 Так") for sentence_id in "ab"],
            [build_sentence(f"# sent_id = {sentence_id}", "1 Да") for sentence_id in "ba"],
            "same ids in a different order",
        ),
    ],
)
@pytest.mark.filterwarnings("ignore::treewright.TreewrightWarning")
def test_parallel_rows_mismatched_source_raises_input_error(target, source, expected_message):
    with pytest.raises(InputError, match=expected_message):
        project_sentences(target, source)
