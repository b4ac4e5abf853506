"""Fine-tuning of a bundled model, which keeps its other languages exactly."""

import pickle
import shutil

import pytest
from support.helpers import format_sentences, invoke_cli, parse_sentences
from support.toy_models import build_toy_treebank

import treewright
from treewright import InputError, ModelError, TreewrightWarning
from treewright.formats.plain_text import reconstruct_raw_text
from treewright.model_format.directory import (
    CORE_STAGE_NAMES,
    find_model_directory,
    get_stage_path,
    read_model,
    write_model,
)
from treewright.training.adaptation import attach_parent, compare_with_parent, plan_adaptation
from treewright.training.datasets.corpus import Corpus
from treewright.training.recipe_loader import build_recipe
from treewright.training.tasks.auxiliary import AuxiliaryTask
from treewright.training.tasks.parser import ParserTask
from treewright.training.tasks.segmenter import SegmenterTask
from treewright.training.train_model import train_model

FAST_DIRECTORY = find_model_directory("fast")
PARENT_TEXTS = [
    "The farmer didn't paint the boat in the garden.",
    "Nestes dias não chove na cidade, e os rios estão secos.",
    "Вчера мы долго гуляли по старому городу.",
    "Thanks!",
    "12:30",
]


def build_new_language_treebank(sentence_count, seed=0):
    """Return the toy treebank in an invented language, whose contraction is also a Portuguese one."""
    text = build_toy_treebank(sentence_count, seed=seed)
    replacements = {"The": "Zku", "the": "zku", "inna": "nestes", "in": "xen", "a": "xestes"}
    rows = [line.split("\t") for line in text.split("\n")]
    for row in filter(lambda row: len(row) > 1, rows):
        row[1:3] = [
            replacements.get(cell, f"{cell[::-1]}qx" if cell.isalpha() else cell) for cell in row[1:3]
        ]
    return "\n".join(map("\t".join, rows))


def build_corpora(lang):
    return [Corpus("toy", lang, parse_sentences(build_toy_treebank(10)))]


@pytest.fixture(scope="module", autouse=True)
def shorten_schedules():
    with pytest.MonkeyPatch.context() as monkeypatch:
        for task_class in (AuxiliaryTask, ParserTask, SegmenterTask):
            monkeypatch.setattr(task_class, "min_step_count", 20)
        yield


@pytest.fixture(scope="module")
def model_directory(tmp_path_factory, shorten_schedules):
    """`fast` with the new language `xx`, trained from a UD directory."""
    treebank_directory = tmp_path_factory.mktemp("run") / "UD_Invented-Toy"
    treebank_directory.mkdir()
    (treebank_directory / "xx_toy-ud-train.conllu").write_text(build_new_language_treebank(40))
    (treebank_directory / "xx_toy-ud-test.conllu").write_text(build_new_language_treebank(5, seed=1))
    (treebank_directory / "README.md").write_text("License: CC BY 4.0\n")
    directory = treebank_directory.with_name("model")
    invoke_cli("train", treebank_directory, "--from", "fast", "--minutes", 600, "-o", directory)
    return directory


@pytest.fixture(scope="module")
def adapted_nlp(model_directory):
    return treewright.load(model_directory)


@pytest.fixture(scope="module")
def parent_nlp():
    return treewright.load("fast")


def parse_texts(nlp, texts):
    return [format_sentences(document) for document in nlp.pipe(texts)]


@pytest.mark.parametrize("lang", [None, "pt", "en,ru"])
def test_new_language_keeps_output_of_parent_languages(adapted_nlp, parent_nlp, lang):
    actual = parse_texts(adapted_nlp.with_options(lang=lang), PARENT_TEXTS)
    assert actual == parse_texts(parent_nlp.with_options(lang=lang), PARENT_TEXTS)


@pytest.mark.parametrize("lang", [None, "xx"])
def test_new_language_is_detected_and_gets_own_contractions(adapted_nlp, lang):
    gold = parse_sentences(build_new_language_treebank(5, seed=2))
    document = adapted_nlp.with_options(lang=lang)(reconstruct_raw_text(gold))
    assert {sentence.lang for sentence in document} == {"xx"}
    assert [sentence.forms for sentence in document] == [sentence.forms for sentence in gold]
    assert [sentence.heads for sentence in document] == [sentence.heads for sentence in gold]


def test_new_language_without_deps_gets_no_markers(adapted_nlp):
    gold = parse_sentences(build_new_language_treebank(5, seed=2))
    labels = {cell.partition(":")[2] for sentence in adapted_nlp.complete_all(gold) for cell in sentence.deps}
    assert labels == {"det", "nsubj", "root", "obj", "case", "obl", "punct"}


def test_paragraph_in_two_languages_routes_each_sentence(adapted_nlp):
    new_text = reconstruct_raw_text(parse_sentences(build_new_language_treebank(6)))
    english_text = (
        "We think that most people would rather have stayed at home with their children last night."
    )
    assert [sentence.lang for sentence in adapted_nlp(new_text + english_text)] == ["xx"] * 6 + ["en"]


def test_adapted_model_still_marks_foreign_text(adapted_nlp):
    with pytest.warns(TreewrightWarning, match="marked as foreign"):
        (sentence,) = adapted_nlp(
            "Der Hund bellt heute sehr laut im Garten, und die Katze schläft auf dem Sofa."
        )
    assert sentence.lang == "de"


def test_adapted_model_survives_pickling(adapted_nlp):
    assert pickle.loads(pickle.dumps(adapted_nlp)).languages == adapted_nlp.languages


def test_check_uses_parent_network_for_parent_language(adapted_nlp, parent_nlp):
    treebank = parse_sentences(build_toy_treebank(3, object_label="nsubj").replace("\tNOUN\t", "\tVERB\t"))
    expected = list(treewright.check(treebank, model=parent_nlp))
    assert expected
    assert list(treewright.check(treebank, model=adapted_nlp)) == expected


def test_card_lists_languages_test_scores_and_credit(model_directory, parent_nlp):
    card_text = (model_directory / "README.md").read_text(encoding="utf-8")
    assert f"Languages: {', '.join([*parent_nlp.languages, 'xx'])}." in card_text
    assert "| xx_toy-ud-test | 100.00 |" in card_text
    assert (
        "[UD Invented-Toy](https://github.com/UniversalDependencies/UD_Invented-Toy) | CC BY 4.0" in card_text
    )


def test_load_without_parent_directory_raises(model_directory, tmp_path):
    directory = shutil.copytree(model_directory, tmp_path / "model", ignore=shutil.ignore_patterns("parent"))
    with pytest.raises(ModelError, match=r"parent.manifest\.json: the file is missing"):
        treewright.load(directory)


def test_load_unsupported_language_names_remedy(model_directory):
    with pytest.raises(InputError, match=r"no language 'gl', only .*, xx; to add it, run `treewright train"):
        treewright.load(model_directory, lang="gl")


@pytest.mark.parametrize(
    ("lang", "expected_source", "expected_retained"),
    [("xx", ".", "parent"), ("en", "parent", "."), ("yy", "parent", ".")],
)
def test_plan_adaptation_of_adapted_model_selects_networks(
    model_directory, lang, expected_source, expected_retained
):
    adaptation = plan_adaptation(model_directory, build_corpora(lang), keep_languages=True)
    assert adaptation.source_directory == model_directory / expected_source
    assert adaptation.retained_directory == model_directory / expected_retained


def test_plan_adaptation_few_in_domain_sentences_get_small_rate_factor():
    assert plan_adaptation(FAST_DIRECTORY, build_corpora("en"), keep_languages=True).rate_factor < 0.1


def test_compare_with_parent_parses_language_that_parent_marks_as_foreign(tmp_path):
    corpora = [Corpus("toy", "de", parse_sentences(build_toy_treebank(5).replace("# ", "# lang = de\n# ")))]
    adaptation = plan_adaptation(FAST_DIRECTORY, corpora, keep_languages=True)
    directory = shutil.copytree(FAST_DIRECTORY, tmp_path / "model")
    compare_with_parent(adaptation, adaptation.source, corpora, directory)
    card_lines = (directory / "README.md").read_text(encoding="utf-8").splitlines()
    (parent_row,) = (line for line in card_lines if line.startswith("| toy | parent |"))
    assert float(parent_row.split()[-2]) > 50


def test_attach_parent_removes_addresses_from_copied_tables(tmp_path):
    parent_directory = shutil.copytree(FAST_DIRECTORY, tmp_path / "old")
    parent = read_model(parent_directory)
    known_lemmas = {"NOUN": {"ann@example.org": "ann@example.org", "555-0100": "555-0100", "mice": "mouse"}}
    parent.tables.lemmas.set_language("en", known_lemmas, {})
    write_model(parent, parent_directory)
    corpora = build_corpora("pt")
    attach_parent(plan_adaptation(parent_directory, corpora, keep_languages=True), parent, corpora, tmp_path)
    assert read_model(tmp_path / "parent").tables.lemmas.get_known_lemmas("en") == {"NOUN": {"mice": "mouse"}}


@pytest.mark.parametrize("keep_languages", [True, False])
def test_fine_tuning_without_gain_keeps_weights_of_nested_model(
    model_directory, adapted_nlp, tmp_path, keep_languages
):
    """The training data is the parent's own output, so no checkpoint can be better."""
    texts = [f"The {noun} opened the door." for noun in ("farmer", "teacher", "child", "doctor")]
    treewright.write(adapted_nlp.pipe(texts), tmp_path / "own.conllu")
    overrides = {"from": str(model_directory), "keep_languages": keep_languages}
    overrides["treebank"] = [{"lang": "en", "train": [str(tmp_path / "own.conllu")]}]
    train_model(build_recipe(None, overrides), tmp_path / "model")
    for name in set(CORE_STAGE_NAMES) - {"lemmas"}:
        expected = get_stage_path(FAST_DIRECTORY, name).read_bytes()
        assert get_stage_path(tmp_path / "model", name).read_bytes() == expected, name
    assert read_model(tmp_path / "model").manifest.languages == (
        adapted_nlp.languages if keep_languages else ["en"]
    )
    if keep_languages:
        texts += [*PARENT_TEXTS, reconstruct_raw_text(parse_sentences(build_new_language_treebank(2)))]
    assert parse_texts(treewright.load(tmp_path / "model"), texts) == parse_texts(adapted_nlp, texts)
