"""Text in a language that the model does not support."""

import json
import math
from dataclasses import replace

import pytest
from support.helpers import assert_valid_conllu, build_conllu, parse_sentences, run_cli
from support.interface_clients import load_cached_pipeline

import treewright
from treewright import Hint, Sentence, TreewrightWarning
from treewright.formats.conllu import format_conllu
from treewright.rules.language_identifier import Identification
from treewright.runtime.annotation import foreign_detection
from treewright.runtime.annotation.foreign_detection import ForeignTextDetector
from treewright.server.workbench.serializers import serialize_view

pytestmark = pytest.mark.filterwarnings("ignore:.*marked as foreign")

ENGLISH_TEXT = "The children were playing in the garden when their mother came home."
TEXT_BY_LANGUAGE = {
    "de": "Wir haben gestern lange gewartet, aber sie ist leider nicht gekommen.",
    "fr": "Nous avons attendu très longtemps hier, mais elle n'est pas venue.",
    "es": "Los dos niños no quieren comer nada porque están muy cansados después del viaje.",
    "pl": "Wczoraj długo czekaliśmy, ale ona niestety nie przyszła.",
    "mk": "Вчера долго ја чекавме на станицата, но таа не дојде бидејќи нејзиниот воз многу доцнеше.",
    "zh": "我们昨天等了很久，但是她没有来。",
}
GERMAN_TEXT = TEXT_BY_LANGUAGE["de"]


@pytest.fixture
def fast_nlp():
    return load_cached_pipeline("fast")


@pytest.mark.parametrize(("lang", "text"), TEXT_BY_LANGUAGE.items())
def test_foreign_paragraph_gets_flat_annotation(model, lang, text):
    document = load_cached_pipeline(model)(text)
    assert document.sentences
    for sentence in document:
        assert sentence.lang == lang
        assert sentence.comment("lang") == lang
        assert sentence.triples() == []
        assert sentence.chunks == []
        assert sentence.multiword_tokens == []
        for word in sentence.words:
            assert text[slice(*word.span)] == word.form
            assert (word.upos, word.feats, word.deprel) in {
                ("X", "Foreign=Yes", "root"),
                ("X", "Foreign=Yes", "flat"),
                ("PUNCT", "_", "punct"),
            }


@pytest.mark.parametrize(
    ("lang", "text"), [("de", "Der Hund schläft im Garten."), ("fr", "Le chat dort sur la table.")]
)
def test_short_foreign_text_is_marked(model, lang, text):
    assert {sentence.lang for sentence in load_cached_pipeline(model)(text)} == {lang}


def test_foreign_output_is_valid_conllu(fast_nlp, tmp_path):
    nlp = fast_nlp.with_options(chunks=True, ranges=True, confidence=True)
    treewright.write(
        nlp.pipe([ENGLISH_TEXT, f"«{GERMAN_TEXT}»", *TEXT_BY_LANGUAGE.values()]), tmp_path / "out.conllu"
    )
    assert_valid_conllu(tmp_path / "out.conllu")


def test_parse_records_prints_one_summary_line(tmp_path):
    texts = [ENGLISH_TEXT] * 4 + [GERMAN_TEXT, ENGLISH_TEXT, TEXT_BY_LANGUAGE["fr"], GERMAN_TEXT]
    path = tmp_path / "records.jsonl"
    path.write_text(
        "".join(json.dumps({"id": f"r{index}", "text": text}) + "\n" for index, text in enumerate(texts))
    )
    result = run_cli("parse", path, "--model", "fast", "--output", "json")
    languages = [json.loads(line)["sentences"][0]["lang"] for line in result.stdout.splitlines()]
    assert languages == ["en"] * 4 + ["de", "en", "fr", "de"]
    (line,) = result.stderr.splitlines()
    assert "3 sentences are not in a language of the model fast (de: 2, fr: 1)" in line
    assert "r4-1" in line


def test_result_does_not_depend_on_neighbours_or_processes(fast_nlp):
    texts = [ENGLISH_TEXT, *TEXT_BY_LANGUAGE.values()]
    expected = [list(map(format_conllu, fast_nlp(text))) for text in texts]
    documents = fast_nlp.with_options(threads=2).pipe(texts * 30)
    assert [list(map(format_conllu, document)) for document in documents] == expected * 30


def test_mixed_paragraph_keeps_the_language_of_each_sentence(fast_nlp):
    nlp = fast_nlp.with_options(split_lines=True)
    lines = [ENGLISH_TEXT, GERMAN_TEXT, ENGLISH_TEXT, ENGLISH_TEXT]
    assert [sentence.lang for sentence in nlp("\n".join(lines))] == ["en", "de", "en", "en"]
    lines = [GERMAN_TEXT, GERMAN_TEXT, ENGLISH_TEXT, GERMAN_TEXT]
    assert [sentence.lang for sentence in nlp("\n".join(lines))] == ["de", "de", "en", "de"]


@pytest.mark.parametrize(
    "text",
    [
        "François Leclerc, Jean Dupont",
        "Michael J. McDermott",
        "Доброго времени суток!",
        "https://example.org/de/über-uns",
        "ok",
    ],
)
def test_names_and_short_texts_are_parsed(fast_nlp, text):
    assert fast_nlp(text).sentences[0].lang in fast_nlp.languages


@pytest.mark.parametrize(
    ("lang", "text"),
    [
        ("en", "It was dark under the benches."),
        ("en", "Her daughter is in kindergarten."),
        ("en", "No comments!"),
        ("en", "He had a fine baritone voice."),
        ("pt", "A cidade contemporânea se caracteriza por ser rica na diversidade cultural de seu povo."),
        ("bg", "Имаше гръмотевици и светкавици цялата вечер."),
    ],
)
def test_sentence_of_known_words_is_parsed(fast_nlp, lang, text):
    assert {sentence.lang for sentence in fast_nlp(text)} == {lang}


@pytest.mark.parametrize("text", [ENGLISH_TEXT, f"{ENGLISH_TEXT} {ENGLISH_TEXT}", "The dog left."])
def test_known_words_overrule_the_identifier(fast_nlp, monkeypatch, text):
    monkeypatch.setattr(foreign_detection, "predict_language", lambda _: ("de", 1.0))
    monkeypatch.setattr(foreign_detection, "identify_language", lambda _: Identification("de", 1.0, 100))
    monkeypatch.setattr(foreign_detection, "_MIN_LANGUAGE_MARGIN", math.inf)
    assert {sentence.lang for sentence in fast_nlp(text)} == {"en"}
    assert fast_nlp("Xqzt vbnm kjhg.").sentences[0].lang == "de"


@pytest.mark.parametrize(
    "text",
    [
        "Cats sleep. " * 50,
        "ha " * 100,
        "a" + "h" * 60 + " no way",
        " ".join("abcdefghijklmnopqrstuvwxyz" * 4),
    ],
)
def test_repetitive_text_is_parsed(fast_nlp, text):
    assert {sentence.lang for sentence in fast_nlp(text)} <= set(fast_nlp.languages)


def test_single_lang_forces_a_parse(fast_nlp):
    assert fast_nlp.with_options(lang="en")(GERMAN_TEXT).sentences[0].lang == "en"
    assert fast_nlp.with_options(lang="en,pt")(GERMAN_TEXT).sentences[0].lang == "de"


def test_repeated_lang_equals_single_lang():
    nlp = treewright.load("fast", lang="en,en")
    assert nlp(GERMAN_TEXT).sentences[0].lang == "en"


def test_given_annotation_forces_a_parse(fast_nlp):
    forms = GERMAN_TEXT.split()
    assert fast_nlp.complete(Sentence.from_forms(forms)).lang == "de"
    assert fast_nlp.complete(Sentence.from_forms(forms), [Hint(1, 2, sure=False)]).lang in fast_nlp.languages
    tagged = Sentence.from_forms(forms)
    tagged.word(1).upos = "PRON"
    assert fast_nlp.complete(tagged).lang in fast_nlp.languages


def test_language_comment_overrides_the_identifier(fast_nlp):
    declared_english = Sentence.from_forms(GERMAN_TEXT.split())
    declared_english.comments.append("# lang = en")
    assert fast_nlp.complete(declared_english).lang in fast_nlp.languages
    (short_sentence,) = parse_sentences(build_conllu("# lang = de", "1 Ja"))
    assert fast_nlp.complete(short_sentence).upos == ["X"]


@pytest.mark.parametrize("overwrite", [False, True])
def test_reparse_of_foreign_output_changes_nothing(fast_nlp, overwrite):
    conllu = format_conllu(fast_nlp(GERMAN_TEXT).sentences[0])
    (sentence,) = fast_nlp.complete_all(parse_sentences(conllu), overwrite=overwrite)
    assert format_conllu(sentence) == conllu
    assert serialize_view(sentence)["lang"] == "de"


def test_forced_reparse_removes_the_language_comment(fast_nlp):
    (sentence,) = parse_sentences(format_conllu(fast_nlp(GERMAN_TEXT).sentences[0]))
    fast_nlp.with_options(lang="en").complete(sentence, overwrite=True)
    assert sentence.comment("lang") is None


@pytest.mark.parametrize("task", ["chunk", "hints"])
def test_other_tasks_add_no_chunks_or_arcs(task):
    with pytest.warns(TreewrightWarning, match="marked as foreign"):
        (sentence,) = treewright.load("fast", task=task)(GERMAN_TEXT)
    assert sentence.chunks == []
    assert set(sentence.heads) == {None}


@pytest.mark.parametrize(
    ("model_language", "is_marked"),
    [("und", False), ("sme", False), ("uz-Cyrl", False), ("de", False), ("de-CH", False), ("fi", True)],
)
def test_model_of_another_language_marks_only_what_it_can_exclude(fast_nlp, model_language, is_marked):
    (encoded,) = fast_nlp._annotator._parser.encoder.encode_sentences(
        fast_nlp._annotator.preparer.prepare_paragraph(
            [Sentence.from_forms(GERMAN_TEXT.split())]
        ).parse_inputs
    )
    encoded = replace(encoded, language_scores=encoded.language_scores[:1])
    assert (
        bool(list(ForeignTextDetector([model_language]).find_foreign_sentences([encoded], [1]))) == is_marked
    )
