import gzip
import io
import tempfile

import pytest
from support.helpers import CONLLU_VARIANTS, EDGE_CASE_CONLLU, build_conllu, parse_sentences

from treewright import InputError, read, write

CYRILLIC_CONLLU = build_conllu("1 Їжак")


@pytest.mark.parametrize("text", [*CONLLU_VARIANTS, EDGE_CASE_CONLLU])
def test_read_open_file_equals_read_path(text, tmp_path):
    path = tmp_path / "a.conllu"
    path.write_bytes(text.encode())
    assert list(read(io.StringIO(text))) == list(read(path))
    assert list(read(io.BytesIO(text.encode()))) == list(read(path))


def test_read_binary_file_uses_encoding():
    content = CYRILLIC_CONLLU.encode("cp1251")
    assert next(read(io.BytesIO(content), encoding="cp1251")).forms == ["Їжак"]
    with pytest.raises(InputError, match="file: not valid utf-8; set encoding"):
        list(read(io.BytesIO(content)))


def test_read_open_file_error_has_its_name_and_line(tmp_path):
    (tmp_path / "a.conllu").write_text(build_conllu("1 a", "3 b"))
    with (tmp_path / "a.conllu").open() as file, pytest.raises(InputError, match=r"a\.conllu:2"):
        list(read(file))


@pytest.mark.parametrize(("mode", "encoding"), [("w+", "utf-8"), ("w+b", None)])
def test_write_open_file_appends_and_leaves_it_open(mode, encoding):
    sentences = parse_sentences(CYRILLIC_CONLLU)
    with tempfile.NamedTemporaryFile(mode, encoding=encoding) as file:
        write(sentences, file)
        write(sentences, file)
        file.seek(0)
        assert list(read(file)) == sentences * 2
        assert not file.closed


def test_write_open_gzip_file_compresses_once(tmp_path):
    with gzip.open(tmp_path / "a.conllu.gz", "wb") as file:
        write(parse_sentences(CYRILLIC_CONLLU), file)
    assert gzip.decompress((tmp_path / "a.conllu.gz").read_bytes()).decode() == CYRILLIC_CONLLU
