"""The output of the bundled models, on ordinary and on arbitrary text."""

import unicodedata

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support.helpers import assert_valid_conllu, assert_valid_tree, reconstruct_text
from support.interface_clients import BUNDLED_MODEL_NAMES, load_cached_pipeline

import treewright
from treewright import InputError


def test_readme_example_yields_documented_word(nlp):
    word = nlp("She kicked the bucket.").sentences[0].words[3]
    assert word.id == 4
    assert word.form == "bucket"
    assert word.head == 2
    assert word.deprel == "obj"
    assert word.deps == "2:obj"
    assert word.span == (15, 21)
    assert word.features == {"Number": "Sing"}
    assert 0.9 < word.confidence <= 1


def test_language_detection_is_restricted_to_requested_codes():
    texts = ["She kicked the bucket.", "Os gatos vivem no jardim.", "Мы долго гуляли в старом парке."]
    english, portuguese, russian = (
        document.sentences[0].lang for document in treewright.load(lang="pt, en").pipe(texts)
    )
    assert english == "en"
    assert portuguese == "pt"
    assert russian in ("en", "pt")
    with pytest.raises(InputError, match="has no language 'xx'"):
        treewright.load(lang="en,xx")


# The text, and its lemmas, UPOS, heads and labels.
SAMPLES = {
    "en": (
        "She kicked the bucket.",
        "she kick the bucket .",
        "PRON VERB DET NOUN PUNCT",
        "2 0 4 2 2",
        "nsubj root det obj punct",
    ),
    "pt": (
        "Os gatos vivem no jardim.",
        "o gato viver em o jardim .",
        "DET NOUN VERB ADP DET NOUN PUNCT",
        "2 3 0 6 6 3 3",
        "det nsubj root case det obl punct",
    ),
    "bg": (
        "Българите обичат морето.",
        "българин обичам море .",
        "NOUN VERB NOUN PUNCT",
        "2 0 2 2",
        "nsubj root obj punct",
    ),
    "be": (
        "Дзяўчынка чытае цікавую кнігу.",
        "дзяўчынка чытаць цікавы кніга .",
        "NOUN VERB ADJ NOUN PUNCT",
        "2 0 4 2 2",
        "nsubj root amod obj punct",
    ),
    "ru": (
        "Мы долго гуляли в старом парке.",
        "мы долго гулять в старый парк .",
        "PRON ADV VERB ADP ADJ NOUN PUNCT",
        "3 3 0 6 6 3 3",
        "nsubj advmod root case amod obl punct",
    ),
    "uk": (
        "Діти співають українську пісню.",
        "дитина співати український пісня .",
        "NOUN VERB ADJ NOUN PUNCT",
        "2 0 4 2 2",
        "nsubj root amod obj punct",
    ),
}


def list_forms(document):
    return [sentence.forms for sentence in document]


@pytest.mark.parametrize(
    ("model", "lang"),
    [
        (model, lang)
        for model in BUNDLED_MODEL_NAMES
        for lang in SAMPLES
        if (model, lang) != ("commercial", "bg")
    ],
)
def test_parse_sample_sentence_yields_expected_annotation(model, lang):
    text, lemmas, upos, heads, deprels = SAMPLES[lang]
    (parsed,) = load_cached_pipeline(model)(text)
    assert parsed.lang == lang
    assert parsed.lemmas == lemmas.split()
    assert parsed.upos == upos.split()
    assert parsed.heads == list(map(int, heads.split()))
    assert parsed.deprels == deprels.split()


def test_parse_mixed_languages_uses_tagset_of_each(nlp):
    english, portuguese, bulgarian = nlp(" ".join(SAMPLES[lang][0] for lang in ("en", "pt", "bg")))
    assert english.xpos == ["PRP", "VBD", "DT", "NN", "."]
    assert set(portuguese.xpos) == {"_"}
    assert bulgarian.xpos[0] == "Ncmpd"
    assert bulgarian.feats[0] == "Definite=Def|Gender=Masc|Number=Plur"


def test_parse_requested_language_overrides_detection():
    (parsed,) = treewright.load(lang="pt")("She kicked the bucket.")
    assert parsed.lang == "pt"
    assert set(parsed.xpos) == {"_"}


EDGE_CASE_FRAGMENTS = st.sampled_from(
    [*" \n\r\t\u00a0\u2028\x0c\x1c\x85\u200b\u0301#_|=\\", "do ", "It's", "a.org", "\n\n"]
)

ARBITRARY_TEXT = st.lists(EDGE_CASE_FRAGMENTS | st.text(max_size=4)).map("".join)


@pytest.mark.filterwarnings("ignore:.*(cannot tokenize|marked as foreign)")
@settings(max_examples=4)
@given(texts=st.lists(ARBITRARY_TEXT, min_size=50, max_size=50))
@pytest.mark.parametrize("input_format", ["text", "lines", "tokens"])
def test_parse_arbitrary_text_yields_valid_lossless_conllu(model, tmp_path_factory, input_format, texts):
    texts += [
        "# not a comment\n_ a|b=c <script>",
        "... !!",
        "Which Red Sox Fan Club Won?",
        " 5\u00a0km\t\x0c",
    ]
    texts.append("He met İbrahim in İstanbul.")
    documents = list(load_cached_pipeline(model).pipe(texts, input=input_format))
    for text, document in zip(texts, documents, strict=True):
        expected_text = unicodedata.normalize("NFC", text) if text.strip() else ""
        assert reconstruct_text(document) == expected_text
        for sentence in document:
            assert_valid_tree(sentence)
            for token in sentence.tokens:
                start, end = sentence.spans[token.first - 1][0], sentence.spans[token.last - 1][1]
                assert unicodedata.normalize("NFC", text[start:end]) == token.form
    path = tmp_path_factory.mktemp("any") / "out.conllu"
    treewright.write(documents, path)
    assert_valid_conllu(path)
    assert list_forms(treewright.read(path)) == [
        sentence.forms for document in documents for sentence in document
    ]


@pytest.mark.parametrize(
    "text",
    [
        "Der alte Mann ging mit dem Hund zum Fluss, und sie sahen dort ein Boot auf dem Wasser.",
        "Le vieux pêcheur est parti avec son chien, et ils ont vu un bateau sur la rivière.",
        "Il vecchio pescatore è partito con il suo cane, e non ha detto a nessuno che cosa gli era successo.",
        "El perro corrió por el parque con su dueño y después volvieron a la casa para comer. "
        "Mis hijos no fueron a la escuela, pero sus amigos sí.",
        "El pescador fue con su perro al río, y allí vio un barco en el agua.",
    ],
)
def test_parse_unsupported_language_warns(model, text):
    with pytest.warns(treewright.TreewrightWarning, match="not in a language of the model"):
        load_cached_pipeline(model)(text)


def test_parse_unsupported_script_warns(nlp, recwarn):
    nlp("So good 🦩🦩🦩, Łukasz!")
    assert not recwarn
    with pytest.warns(treewright.TreewrightWarning, match="cannot tokenize"):
        nlp.with_options(lang="en")("ძაღლი ყეფს.")
