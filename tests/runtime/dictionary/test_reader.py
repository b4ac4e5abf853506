"""Dictionary files, and the lookup of their entries."""

import pytest

from treewright import InputError, TreewrightWarning
from treewright.runtime.dictionary.entries import Entry
from treewright.runtime.dictionary.reader import load_dictionary


@pytest.fixture
def load_texts(tmp_path):
    def load(*texts):
        paths = [tmp_path / f"list{number}.txt" for number in range(1, len(texts) + 1)]
        for path, text in zip(paths, texts, strict=True):
            path.write_bytes(text.encode())
        return load_dictionary(list(map(str, paths)))

    return load


@pytest.mark.parametrize(
    "text",
    [
        "form\tlemma\tupos\ncafés\tcafé\tNOUN\n",
        "form,lemma,upos\ncafés,café,NOUN",
        '\ufeff"UPOS";" Form ";"Lemma"\r\n\r\n"noun";"cafés ";"café"\r\n;;\r\n',
        "My terms\n\nform, lemma, upos, feats,\ncafe\u0301s, cafe\u0301, NOUN\n",
        "form,lemma,upos\ncafés,café,NOUN\nform,lemma,upos\ncafés,café,NOUN\n",
    ],
)
def test_load_dictionary_file_variants_give_same_entry(load_texts, text):
    dictionary = load_texts(text)
    assert dictionary.get_entries("cafés") == (Entry("café", "NOUN", "", "", ""),)
    assert dictionary.get_entries("form") == ()


def test_load_dictionary_several_files_give_alternative_entries(load_texts):
    dictionary = load_texts("form,upos\nsaw,NOUN\n", "lemma\tform\nsee\tsaw\n")
    assert [entry.cells for entry in dictionary.get_entries("saw")] == [
        ("", "NOUN", "", ""),
        ("see", "", "", ""),
    ]


def test_load_dictionary_without_form_column_lists_lemmas(load_texts):
    assert load_texts("lemma,upos\nkubectl,NOUN\n").get_entries("kubectl")[0].cells[:2] == ("kubectl", "NOUN")


def test_load_dictionary_one_column_keeps_commas(load_texts):
    assert load_texts("form\n1,2-diol\n").get_entries("1,2-diol")


def test_load_dictionary_sorts_features(load_texts):
    (entry,) = load_texts("form,feats\nx,Number=Sing|Case=Nom\n").get_entries("x")
    assert entry.feats == "Case=Nom|Number=Sing"


def test_load_dictionary_underscore_is_empty_value_only_with_upos(load_texts):
    dictionary = load_texts("form,lemma,upos,feats\na,_,ADP,_\nb,b,_,_\n")
    assert dictionary.get_entries("a")[0].cells == ("", "ADP", "", "_")
    assert dictionary.get_entries("b")[0].cells == ("b", "", "", "")


def test_load_dictionary_unknown_column_warns(load_texts):
    with pytest.warns(TreewrightWarning, match="list1.txt: ignored the columns 'pos'"):
        load_texts("form,pos\nx,NOUN\n")


@pytest.mark.parametrize(
    ("text", "expected_message"),
    [
        ("", "no header with the column form"),
        ("cats\tcat\tNOUN\n", "no header with the column form"),
        ("form,upos,upos\n", "two columns are named 'upos'"),
        ("form,upos\na,NOUN\nb,NN\n", r"list1.txt:3: 'NN' is not a UPOS tag"),
        ("form,feats\na,plural\n", ":2: 'plural' is not a feature"),
        ("form,xpos\na,N N\n", ":2: xpos is 'N N'"),
        ("form,lemma\n,cat\n", ":2: form has 0 characters"),
        ("form,lemma\n1,000,1000\n", ":2: the row has 3 cells, but the header has 2"),
        ('form,lemma\n"a,b\nc,d\n', ":2: a quoted cell is not closed"),
        ("form,words\npola,por+a\n", ":2: words is 'por\\+a'"),
        ("form,lemma\ncats,cat\0\n", ":2: lemma is .* cannot contain a control character"),
        ("form,words\npola,\x1b[32mpor a\n", ":2: words is .* cannot contain a control character"),
        ("form,words\npo la,por a\n", "cannot contain a space"),
        ("form,upos,words\npola,ADP,por a\n", "upos is 'ADP', but words has 2 words"),
        ("form,lemma,words\npola,por,por a\n", "lemma is 'por', but words has 2 words"),
    ],
)
def test_load_dictionary_invalid_file_names_cause(load_texts, text, expected_message):
    with pytest.raises(InputError, match=expected_message):
        load_texts(text)


@pytest.mark.parametrize(
    ("form", "expected_lemmas"),
    [
        ("us", []),
        ("US", ["USA"]),
        ("Cats", ["cat"]),
        ("CATS", ["cat"]),
        ("ENG.", ["Eng."]),
        ("o’er", ["over"]),
    ],
)
def test_get_entries_folds_only_uppercase_input(load_texts, form, expected_lemmas):
    dictionary = load_texts("form,lemma\nUS,USA\ncats,cat\nEng.,Eng.\no'er,over\n")
    assert [entry.lemma for entry in dictionary.get_entries(form)] == expected_lemmas
