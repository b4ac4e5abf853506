"""Score word alignment on XL-WA, and projection to Belarusian and from English against direct parsing."""

import warnings
from argparse import Namespace
from collections.abc import Iterable
from pathlib import Path
from string import ascii_lowercase
from zlib import crc32

from belarusian_paper import score_paper_transfer, score_trained_models
from common import (
    count_words,
    create_argument_parser,
    get_program_path,
    measure_median_seconds,
    print_rows,
    print_table,
    run_benchmarks,
)
from sentence_copies import copy_without_graphs, copy_without_trees, validate_sentences
from translations import RUSSIAN_COMMAND, count_recovered_sentences, load_translations, translate_texts

import treewright
from treewright import Sentence
from treewright.formats.plain_text import strip_annotation
from treewright.rules.enhanced.profile import Enhancement
from treewright.scoring.metrics import evaluate
from treewright.scoring.score import Score

ALIGNMENT_METHODS = ("assignment", "mutual", "paper")
PROJECTION_METHODS = {
    "The paper's method": "paper",
    "Projection": "projection",
    "Projection as hints": "hints",
}
GRAPH_METRICS = ("LAS", "ELAS", "EULAS")
# A new language is simulated by spelling some words with other letters: Cyrillic with Latin, Latin by ROT13.
RESPELLING_TABLE = str.maketrans(
    dict(zip("абвгдеёжзийклмнопрстуфхцчшщыэюяіў", "abvgdeožzijklmnoprstufhcčšŝyèûâiw", strict=True))
    | dict(zip(ascii_lowercase, ascii_lowercase[13:] + ascii_lowercase[:13], strict=True))
)
NEW_LANGUAGE_CODE = "qaa"  # reserved by ISO 639 for local use


def score_alignment(options: Namespace, _: Path) -> None:
    columns: dict[str, dict[str, str]] = {}
    for lang in ("bg", "pt", "ru"):
        lines = (options.data / f"parallel/en-{lang}.dev.tsv").read_text(encoding="utf-8").splitlines()
        sources, targets, link_cells = zip(*(line.split("\t") for line in lines), strict=True)
        gold_link_sets = [{tuple(map(int, link.split("-"))) for link in cell.split()} for cell in link_cells]
        for method in ALIGNMENT_METHODS:
            alignments = treewright.align(sources, targets, model=options.model, method=method)
            predicted_link_sets = [{link[:2] for link in links} for links in alignments]
            scores = [
                Score.from_counts(len(gold & predicted), len(gold), len(predicted))
                for gold, predicted in zip(gold_link_sets, predicted_link_sets, strict=True)
            ]
            for column_name, subset in ((lang, scores), (f"{lang}, even lines", scores[1::2])):
                columns.setdefault(column_name, {})[f"`{method}`"] = f"{sum(subset, Score()).f1:.1f}"
    print_table({name: columns[name] for name in sorted(columns, key=len)})


def parse_directly(gold: list[Sentence], model: str, lang: str) -> list[Sentence]:
    """Parse in the closest language that `model` supports, and apply the enhancement rules of `lang`."""
    nlp = treewright.load(model, enhance="none").with_options(mark_foreign=False)
    parsed = list(nlp.complete_all(copy_without_trees(gold)))
    # Lemmas and features that are predicted for another language would corrupt the case markers.
    for parsed_sentence, gold_sentence in zip(parsed, gold, strict=True):
        parsed_sentence.lemmas, parsed_sentence.feats = gold_sentence.lemmas, gold_sentence.feats
    return list(treewright.enhance(parsed, lang=lang))


def format_f1_scores(
    gold: list[Sentence], system: Iterable[Sentence], *metrics: str, suffix: str = ""
) -> dict[str, str]:
    scores = evaluate(gold, system)
    return {metric + suffix: f"{scores[metric].f1:.2f}" for metric in metrics}


def score_belarusian(options: Namespace, directory: Path) -> None:
    gold, translations = load_translations(options, directory)
    systems = {"Direct parse": parse_directly(gold, options.no_belarusian, "be")}
    for name, method in PROJECTION_METHODS.items():
        for source_languages in (["ru"], ["uk"] if method == "paper" else ["ru", "uk"]):
            sources = [translations[lang] for lang in source_languages]
            settings = {"model": options.no_belarusian, "lang": "be", "method": method}
            system = treewright.project(copy_without_trees(gold), sources=sources, **settings)
            systems[f"{name}, {' + '.join(source_languages)}"] = validate_sentences(system, directory)
    print_rows({name: format_f1_scores(gold, system, *GRAPH_METRICS) for name, system in systems.items()})


def score_enhancements(options: Namespace, directory: Path) -> None:
    gold, translations = load_translations(options, directory)
    non_marker_enhancements = [name for name in Enhancement if name != "markers"]
    settings = {"sources": [translations["ru"]], "model": options.no_belarusian, "lang": "be"}
    systems = {
        "Copy of the tree": treewright.enhance(
            copy_without_graphs(gold), lang="be", without=list(Enhancement)
        ),
        "With markers": treewright.enhance(
            copy_without_graphs(gold), lang="be", without=non_marker_enhancements
        ),
    }
    for enhance in ("projection", "rules", "both"):
        systems[f"`--enhance {enhance}`"] = treewright.project(
            copy_without_graphs(gold), enhance=enhance, **settings
        )
    print_rows(
        {
            name: format_f1_scores(gold, system, "ELAS", "EULAS", "EnhancedOnly")
            for name, system in systems.items()
        }
    )


def score_from_english(options: Namespace, _: Path) -> None:
    """Score projection on PUD. It has no graphs in these languages, so the rules enhance its gold trees."""
    english = list(map(strip_annotation, treewright.read(options.data / "parallel/en_pud-first500.conllu")))
    english = list(treewright.load(options.english_only, lang="en").complete_all(english))
    rows: dict[str, dict[str, str]] = {}
    for lang in ("pt", "ru"):
        gold_trees = treewright.read(options.data / f"parallel/{lang}_pud-first500.conllu")
        gold = list(treewright.enhance(gold_trees, lang=lang))
        systems = {"Direct parse": parse_directly(gold, options.english_only, lang)}
        for name, method in PROJECTION_METHODS.items():
            settings = {"model": options.english_only, "lang": lang, "method": method}
            systems[name] = list(treewright.project(copy_without_trees(gold), sources=[english], **settings))
        for name, system in systems.items():
            rows.setdefault(name, {}).update(
                format_f1_scores(gold, system, *GRAPH_METRICS, suffix=f", {lang}")
            )
    print_rows(rows)


def respell_words(sentences: list[Sentence], percentage: int) -> list[Sentence]:
    """Return copies in which `percentage` percent of the distinct forms are unknown to the model."""
    copies = [sentence.copy() for sentence in sentences]
    for sentence in copies:
        sentence.forms = [
            form.translate(RESPELLING_TABLE) if crc32(form.encode()) % 100 < percentage else form
            for form in sentence.forms
        ]
    return copies


def score_against_direct_parse(options: Namespace, _: Path) -> None:
    """Score the default method on even (`--split dev`: odd) sentences, with a strong or weak parser."""

    def read_alternate_sentences(name: str, step: int = 1, end_index: int | None = None) -> list[Sentence]:
        return list(treewright.read(options.data / f"{name}.conllu"))[:end_index:step][
            options.split == "test" :: 2
        ]

    def translate_sentences(sentences: list[Sentence], command: str) -> list[str]:
        return translate_texts([sentence.text for sentence in sentences], command)

    nlp = treewright.load(options.model, enhance="none")
    english = list(
        nlp.complete_all(map(strip_annotation, read_alternate_sentences("parallel/en_pud-first500")))
    )
    belarusian = read_alternate_sentences(f"treebanks/be_hse-ud-{options.split}", step=2)
    portuguese = read_alternate_sentences(f"treebanks/pt_bosque-ud-{options.split}", step=2, end_index=880)
    galician = read_alternate_sentences("treebanks/gl_treegal-ud-train", end_index=300)
    pairs = {
        ("en", "ru"): (english, read_alternate_sentences("parallel/ru_pud-first500")),
        ("en", "pt"): (english, read_alternate_sentences("parallel/pt_pud-first500")),
        ("ru", "be"): (translate_sentences(belarusian, RUSSIAN_COMMAND), belarusian),
        ("gl", "pt"): (translate_sentences(portuguese, "apertium -u pt-gl"), portuguese),
        ("pt", "gl"): (translate_sentences(galician, "apertium -u gl-pt"), galician),
    }
    rows = {}
    for (source_lang, lang), (source, gold) in pairs.items():
        conditions = {"": (gold, lang)}
        if lang == "ru":
            conditions[", as a new language"] = gold, NEW_LANGUAGE_CODE
        if "gl" not in (source_lang, lang):
            conditions[", 35% respelled"] = respell_words(gold, 35), NEW_LANGUAGE_CODE
        for name, (target, code) in conditions.items():
            direct_nlp = nlp.with_options(lang=code if code in nlp.languages else None)
            systems = {
                "Direct parse": direct_nlp.complete_all(copy_without_trees(target)),
                "`project`": treewright.project(
                    copy_without_trees(target),
                    sources=[source],
                    model=options.model,
                    lang=code,
                    enhance="none",
                ),
            }
            rows[f"{source_lang} to {lang}{name}"] = {
                column: format_f1_scores(target, system, "LAS")["LAS"] for column, system in systems.items()
            }
    print_rows(rows)


def measure_speed(options: Namespace, directory: Path) -> None:
    gold, translations = load_translations(options, directory)
    target_path, source_path = directory / "target.txt", directory / "source.txt"
    output_path = directory / "output.conllu"
    target_path.write_text("".join(f"{sentence.text}\n" for sentence in gold) * 3, "utf-8")
    source_path.write_text("".join(f"{text}\n" for text in translations["ru"]) * 3, "utf-8")
    arguments = (target_path, "--model", options.model, "--lang", "be", "--input", "lines", "-o", output_path)
    parse_seconds, project_seconds = measure_median_seconds(
        (get_program_path("treewright"), "parse", *arguments),
        (get_program_path("treewright"), "project", *arguments, "--source", source_path),
    )
    word_count = count_words(output_path)
    cells = {
        "`parse`": f"{word_count / parse_seconds:,.0f}",
        "`project --source`": f"{word_count / project_seconds:,.0f}",
        "Ratio": f"{parse_seconds / project_seconds:.2f}",
    }
    print_table({f"Words per second, {word_count:,} words": cells})


if __name__ == "__main__":
    # Given trees and recovered translations are intended here.
    warnings.simplefilter("ignore", treewright.TreewrightWarning)
    parser = create_argument_parser(__doc__)
    for name in ("no-belarusian", "english-only"):
        parser.add_argument(
            f"--{name}", default=name, help=f"model trained with recipes/transfer/{name}.toml"
        )
    parser.add_argument(
        "--source-models",
        nargs="+",
        default=["source-graph"],
        help="source parsers in published_table",
    )
    parser.add_argument("--graph-models", nargs="+", default=["graph-belarusian"], help="for trained_model")
    parser.add_argument("--encoder", help="encoder that replaces multilingual BERT in published_table")
    parser.add_argument("--translations", type=Path, help="cache directory for the output of Apertium")
    run_benchmarks(
        parser,
        alignment=score_alignment,
        belarusian=score_belarusian,
        published_table=score_paper_transfer,
        trained_model=score_trained_models,
        recovery=count_recovered_sentences,
        enhancements=score_enhancements,
        from_english=score_from_english,
        against_direct=score_against_direct_parse,
        speed=measure_speed,
    )
