"""Build `languages/CODE/lemmas.msgpack.gz` from openly licensed dictionaries.

docs/models.md names the sources, and `languages/licences/` has their licences. Install them with:

    apt-get install wordnet-base hunspell-pt-pt hunspell-uk
    pip install pymorphy3 pymorphy3-dicts-ru dawg2
"""

import lzma
import re
from argparse import ArgumentParser, Namespace
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from functools import cache
from itertools import groupby
from pathlib import Path

import treewright
from treewright.runtime.features.hashed_features import normalize_form
from treewright.runtime.parsing.lemma_list import (
    LEMMA_LIST_FILE_NAME,
    LIST_TAGS_BY_UPOS,
    LemmaList,
    Lexeme,
    encode_lemma_list,
)

LANGUAGES_DIRECTORY = Path(treewright.__file__).parent / "languages"
SPELLING_RULES = {"ru": [("ё", "е")], "be": [("^ў", "у")]}
# A list is silent about the forms that it would lemmatize differently from these train files.
TREEBANKS = ("en_ewt", "en_gum", "pt_bosque", "be_hse", "uk_iu", "ru_syntagrus", "ru_taiga", "ru_taiga2025")
# The Russian lookup table omits rare forms, so the list also gets those that the dictionary lacks. Only
# treebanks that allow commercial use may add forms.
SOURCE_TREEBANKS = ("ru_taiga", "ru_taiga2025")
MIN_LEMMA_FRACTION = 0.05  # A lemma with fewer of a form's occurrences is an annotation error.
WORD_PATTERN = re.compile(r"[^\W\d_]+(?:['-][^\W\d_]+)*")

OPENCORPORA_TAGS = {"NOUN": "NOUN", "ADJF": "ADJ", "ADJS": "ADJ", "INFN": "VERB", "VERB": "VERB"}
OPENCORPORA_NAME_GRAMMEMES = {"Name", "Surn", "Patr", "Geox", "Orgn", "Trad"}
PORTUGUESE_TAGS = {"nc": ["NOUN"], "adj": ["ADJ"], "a_nc": ["ADJ", "NOUN"], "v": ["VERB"]}
PORTUGUESE_INFLECTION_FLAGS = set("paefkbgXYZK")


def read_grammardb(options: Namespace) -> Iterator[Lexeme]:
    with lzma.open(options.grammardb, "rt", encoding="utf-8") as lines:
        rows = (line.rstrip("\n").split("\t") for line in lines)
        forms_by_lemma = defaultdict(list)
        for (lemma, upos), group in groupby(rows, lambda row: (row[1], row[2])):
            forms_by_lemma[lemma, upos].append(" ".join(row[0] for row in group))
    for (lemma, upos), forms in forms_by_lemma.items():
        yield Lexeme(lemma, upos, " ".join(forms).split())


def read_wordnet(options: Namespace) -> Iterator[Lexeme]:
    directory = options.share / "wordnet"
    for name, upos in (("noun", "NOUN"), ("verb", "VERB"), ("adj", "ADJ")):
        irregular_forms = defaultdict(list)
        for form, *lemmas in map(str.split, (directory / f"{name}.exc").read_text().splitlines()):
            for lemma in lemmas:
                irregular_forms[lemma].append(form)
        # Plurals such as "teeth" are also headwords. Latin ones, such as "agenda", are lemmas in UD too.
        plurals = {
            form
            for lemma, forms in irregular_forms.items()
            for form in forms
            if upos == "NOUN" and form != lemma and form.endswith(("en", "es", "th"))
        }
        for line in (directory / f"index.{name}").read_text().splitlines():
            if (lemma := line.partition(" ")[0]) in plurals:
                continue
            regular_forms = inflect_english(lemma, upos, irregular_forms[lemma])
            yield Lexeme(lemma, upos, [lemma, *irregular_forms[lemma], *regular_forms])


def inflect_english(lemma: str, upos: str, irregular_forms: list[str]) -> list[str]:
    """Return the regular forms. WordNet lists most doubled consonants, as in "tapped", as irregular."""
    stem_before_e = re.sub(r"(?<=[^aeiou])y$", "i", lemma).removesuffix("e")
    if upos == "ADJ":
        return [] if irregular_forms else [stem_before_e + "er", stem_before_e + "est"]
    forms = [stem_before_e + "es" if re.search(r"([sxz]|[cs]h|[^aeiou]y)$", lemma) else lemma + "s"]
    if lemma.endswith("o"):
        forms.append(lemma + "es")
    if upos == "NOUN":
        return [*forms, re.sub("man$", "men", lemma)]
    if not re.fullmatch(r"(qu|[^aeiou])*[aeiou][^aeiouwxy]", lemma):
        forms += [stem_before_e + "ed", re.sub(r"(?<=[^eoy])e$", "", lemma) + "ing"]
    elif not irregular_forms:
        forms += [lemma + lemma[-1] + "ed", lemma + lemma[-1] + "ing"]
    return forms


def read_opencorpora(options: Namespace) -> Iterator[Lexeme]:
    from pymorphy3 import MorphAnalyzer

    dictionary = MorphAnalyzer(lang="ru").dictionary

    @cache
    def split_paradigm(paradigm_id: int) -> list[tuple[str, str, list[str]]]:
        """Return the UPOS, lemma suffix and suffixes of each lemma.

        In UD, feminine names, superlatives and variants such as "знанье" have their own lemmas.
        """
        rows = [
            (tag, suffix) for prefix, tag, suffix in dictionary.build_paradigm_info(paradigm_id) if not prefix
        ]
        first_tag = rows[0][0]
        upos = (
            "PROPN"
            if first_tag.grammemes & OPENCORPORA_NAME_GRAMMEMES
            else OPENCORPORA_TAGS.get(first_tag.POS)
        )
        if not upos or "Apro" in first_tag:
            return []
        groups = defaultdict(list)
        for tag, suffix in rows:
            variant = frozenset() if upos == "VERB" else tag.grammemes & {"Supr", "V-be", "V-ie"}
            groups[upos == "PROPN" and tag.gender, variant].append(suffix)
        return [(upos, suffixes[0], suffixes) for suffixes in groups.values()]

    for word, (paradigm_id, form_index) in dictionary.words.iteritems():
        if form_index == 0:
            stem = dictionary.build_stem(dictionary.paradigms[paradigm_id], 0, word)
            for upos, lemma_suffix, suffixes in split_paradigm(paradigm_id):
                yield Lexeme(stem + lemma_suffix, upos, [stem + suffix for suffix in suffixes])


def read_hunspell(path: Path, flags: set[str] | None = None) -> Iterator[tuple[str, set[str], str]]:
    """Yield each headword with the forms that its suffix `flags` (default: all) give, and its annotation."""
    # By flag and removed suffix, and then by condition, the added suffixes.
    rules: dict[tuple[str, str], dict[re.Pattern, list[str]]] = defaultdict(lambda: defaultdict(list))
    for fields in map(str.split, path.with_suffix(".aff").read_text(encoding="utf-8").splitlines()):
        if len(fields) > 4 and fields[0] == "SFX" and (flags is None or fields[1] in flags):
            removed, added = (affix.partition("/")[0].strip("0") for affix in fields[2:4])
            rules[fields[1], removed][re.compile(fields[4] + "$")].append(added)

    @cache
    def find_edits(flag: str, ending: str) -> list[tuple[int, str]]:
        return [
            (len(ending) - start, added)
            for start in range(len(ending) + 1)
            for condition, suffixes in rules.get((flag, ending[start:]), {}).items()
            if condition.search(ending)
            for added in suffixes
        ]

    ending_length = max(
        len(re.sub(r"\[.*?\]|\(.*?\)", ".", condition.pattern))
        for group in rules.values()
        for condition in group
    )
    for line in path.with_suffix(".dic").read_text(encoding="utf-8").splitlines()[1:]:
        entry, _, annotation = line.partition("\t")
        word, _, word_flags = entry.partition("/")
        edits = (edit for flag in word_flags for edit in find_edits(flag, word[-ending_length:]))
        yield word, {word[: len(word) - length] + added for length, added in edits}, annotation


def read_portuguese(options: Namespace) -> Iterator[Lexeme]:
    forms_by_lemma = defaultdict(set)
    path = options.share / "hunspell/pt_PT"
    for word, forms, annotation in read_hunspell(path, PORTUGUESE_INFLECTION_FLAGS):
        # An irregular form has its lemma in the annotation: [$ser$CAT=v,...
        match = re.match(r"\[(?:\$(.+?)\$)?.*?\bCAT=(\w+)", annotation)
        if not match or "GR=" in annotation:  # Superlatives and diminutives are lemmas in UD.
            continue
        for upos in PORTUGUESE_TAGS.get(match[2], ()):
            forms_by_lemma[match[1] or word, upos] |= {word, *forms}
            if upos == "NOUN":  # A feminine noun is usually its own lemma.
                for feminine_form in (form for form in {word, *forms} if form.endswith(("a", "ã"))):
                    forms_by_lemma[feminine_form, upos] |= {feminine_form, feminine_form + "s"}
    return (Lexeme(lemma, upos, forms) for (lemma, upos), forms in forms_by_lemma.items())


def read_ukrainian(options: Namespace) -> Iterator[Lexeme]:
    """Infer UPOS from the ending. A headword without suffix flags is skipped: it may be an inflected form."""
    for word, forms, _ in read_hunspell(options.share / "hunspell/uk_UA"):
        if not forms:
            continue
        if word[0].isupper():
            upos = "PROPN"
        elif word.endswith(("ти", "тися")) and not forms & {word[:-1] + "ами", word[:-1] + "ьми"}:
            upos = "VERB"
        else:
            upos = "ADJ" if forms & {word[:-2] + "их", word[:-2] + "іх", word[:-2] + "їх"} else "NOUN"
        yield Lexeme(word, upos, [word, *forms])


@cache
def count_treebank_words(path: Path) -> Counter[tuple[str, str, str]]:
    """Count the form, lemma and UPOS of the correctly spelled, unabbreviated words of the listed classes."""
    return Counter(
        (form, lemma, upos)
        for sentence in treewright.read(path)
        for form, lemma, upos, feats in zip(
            sentence.forms, sentence.lemmas, sentence.upos, sentence.feats, strict=True
        )
        if upos in LIST_TAGS_BY_UPOS and "Typo" not in feats and "Abbr" not in feats
    )


def find_missing_lemmas(paths: list[Path], lemma_list: LemmaList) -> Iterator[Lexeme]:
    """Yield a one-form lexeme for each lemma that the treebanks give a form and `lemma_list` does not."""
    lemma_counts = defaultdict(Counter)
    for path in paths:
        for (form, lemma, upos), count in count_treebank_words(path).items():
            form, lemma = (
                lemma_list.normalize_spelling(normalize_form(text).lower()) for text in (form, lemma)
            )
            lemma_counts[form, upos][lemma] += count
    for (form, upos), counts in lemma_counts.items():
        listed_lemmas = lemma_list.find_lemmas(form, upos)
        for lemma, count in counts.items():
            if lemma in listed_lemmas or count < MIN_LEMMA_FRACTION * counts.total():
                continue
            # A non-word is an annotation error if the treebanks also give the form a listed lemma.
            if lemma_list.find_analyses(lemma) or counts.keys().isdisjoint(listed_lemmas):
                yield Lexeme(lemma, upos, {form})


def build_lemma_list(options: Namespace, lang: str) -> bytes:
    def get_train_paths(treebanks: Iterable[str]) -> list[Path]:
        return [options.data / f"treebanks/{name}-ud-train.conllu" for name in treebanks if name[:2] == lang]

    spelling_rules = SPELLING_RULES.get(lang, ())
    lexemes = list(normalize_lexemes(READERS[lang](options), lang))
    lemma_list = LemmaList(encode_lemma_list(lexemes, spelling_rules))
    if source_paths := get_train_paths(SOURCE_TREEBANKS):
        # Names are omitted, because these texts include posts by private persons.
        new_lexemes = [item for item in find_missing_lemmas(source_paths, lemma_list) if item.upos != "PROPN"]
        lexemes += normalize_lexemes(new_lexemes, lang)
        lemma_list = LemmaList(encode_lemma_list(lexemes, spelling_rules))
    conflicting_forms = {
        form
        for _, upos, (form,) in find_missing_lemmas(get_train_paths(TREEBANKS), lemma_list)
        if lemma_list.find_lemmas(form, upos)
    }
    lexemes = [lexeme._replace(forms=lexeme.forms - conflicting_forms) for lexeme in lexemes]
    return encode_lemma_list((lexeme for lexeme in lexemes if lexeme.forms), spelling_rules)


def normalize_lexemes(lexemes: Iterable[Lexeme], lang: str) -> Iterator[Lexeme]:
    for lemma, upos, forms in lexemes:
        if WORD_PATTERN.fullmatch(normalize_form(lemma)):
            text = "\n".join(map(normalize_form, [lemma, *forms])).lower()
            for pattern, replacement in SPELLING_RULES.get(lang, ()):
                text = re.sub(pattern, replacement, text, flags=re.MULTILINE)
            lemma, *forms = text.split("\n")
            yield Lexeme(lemma, upos, set(forms))


READERS: dict[str, Callable[[Namespace], Iterable[Lexeme]]] = {
    "be": read_grammardb,
    "en": read_wordnet,
    "pt": read_portuguese,
    "ru": read_opencorpora,
    "uk": read_ukrainian,
}


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=list(READERS), default=list(READERS))
    parser.add_argument("--data", type=Path, default=Path("data"), help="directory that contains treebanks/")
    parser.add_argument(
        "--share", type=Path, default=Path("/usr/share"), help="parent of wordnet/, hunspell/"
    )
    parser.add_argument(
        "--grammardb",
        type=Path,
        default=Path("data/lexicons/be-grammardb.tsv.xz"),
        help="all GrammarDB forms as TSV rows of form, lemma and UPOS",
    )
    options = parser.parse_args()
    for lang in options.only:
        content = build_lemma_list(options, lang)
        (LANGUAGES_DIRECTORY / lang / LEMMA_LIST_FILE_NAME).write_bytes(content)
        print(f"{lang}: {len(content):,} bytes", flush=True)


if __name__ == "__main__":
    main()
