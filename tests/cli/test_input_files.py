import pytest
from support.helpers import assert_cli_error, build_conllu, run_cli

GOLD = build_conllu(
    "# sent_id = s1",
    "1 Sit sit VERB _ _ 0 root _ Bare|Bare",
    "2 on on ADP _ _ 4 case",
    "3 the the DET _ _ 4 det",
    "4 mat mat NOUN _ _ 1 obl",
)


@pytest.mark.parametrize(
    "command", ["hints", "lexicon", "parse --lexicon", "chunk --constituency", "enhance --profile"]
)
def test_lossy_command_output_equal_to_input_is_rejected(tmp_path, command):
    path = tmp_path / "gold.conllu"
    path.write_text(GOLD)
    assert_cli_error(run_cli(*command.split(), path, "-o", path), "is also an input")
    assert path.read_text() == GOLD
