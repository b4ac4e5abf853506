"""Every reader accepts common formatting variants, and raises only `TreewrightError` for a corrupt file."""

import os
import re
import unicodedata
from random import Random

import pytest
from support.helpers import build_conllu, format_sentences, parse_sentences, run_cli

from treewright import InputError, TreewrightError, enhance, read, read_records
from treewright.formats.constituency import read_constituency_trees
from treewright.normalization import normalize_nfc
from treewright.render.diagram import Figure
from treewright.render.json_output import OptionalFields, iter_json_lines
from treewright.render.svg import iter_svg_document
from treewright.rules.constituency_chunks import extract_minimal_noun_phrases
from treewright.rules.lexicon_mining import mine_lexicon, read_annotated_sentences
from treewright.rules.rule_set import RuleSet
from treewright.scoring.metrics import evaluate
from treewright.training.recipe_loader import build_recipe
from treewright.transfer.parallel_corpus import is_blank_row, read_parallel_rows

TREEBANK = build_conllu(
    "# sent_id = 1",
    "1 Ninguém ninguém PRON _ _ 2 nsubj",
    "2-3 vê-se",
    "2 vê ver VERB _ _ 0 root",
    "3 se se PRON _ _ 2 expl",
    "4 até até ADP _ _ 5 case",
    "5 край край NOUN _ Case=Nom 2 obl",
    "6 який який DET _ _ 7 obj",
    "7 знаю знати VERB _ _ 5 acl:relcl",
)
PROFILE = '[relatives]\nwords = "який"\n[markers.aliases]\n"até" = "a"\n'


def process_treebank(path):
    (path.parent / "profile.toml").write_text(PROFILE, encoding="utf-8")
    enhanced = list(enhance(read(path), profile=path.parent / "profile.toml"))
    "".join(
        [*iter_svg_document(map(Figure, enhanced)), *iter_json_lines(enhanced, OptionalFields(True, True))]
    ).encode()
    negation_flags = [triple.negated for sentence in enhanced for triple in sentence.triples()]
    return (
        normalize_nfc(format_sentences(enhanced)),
        negation_flags,
        evaluate(read(path), parse_sentences(TREEBANK))["BLEX"].f1,
    )


def apply_rules(rule_set):
    (sentence,) = parse_sentences(TREEBANK)
    return rule_set.find_hints([sentence], None)[0], list(rule_set.find_terms(sentence))


def read_noun_phrases(path):
    return [
        (sentence_id, extract_minimal_noun_phrases(tree))
        for sentence_id, tree in read_constituency_trees(path)
    ]


def read_record_texts(path):
    return [(record.id, normalize_nfc(record.text).strip()) for record in read_records(path)]


def read_parallel_texts(path):
    rows = read_parallel_rows(path, [["um", "dois"]], "auto", "utf-8", needs_target=False)
    return [(normalize_nfc(target), source) for target, source in rows if not is_blank_row(target)]


SAMPLE_FILES = {
    "a.conllu": (TREEBANK, process_treebank),
    "a.cupt": (
        re.sub(r"(?m)^([457])(\t.*)", r"\1\2\t1", re.sub(r"(?m)^[1236].*", r"\g<0>\t*", TREEBANK)),
        lambda path: mine_lexicon(read_annotated_sentences(path, "utf-8"), min_count=1, min_precision=0),
    ),
    "a.jsonl": ('{"id": 1, "text": "O café"}\n{"id": 2, "text": "Його край"}\n', read_record_texts),
    "a.csv": ("id,text\n1,O café\n2,Його край\n", read_record_texts),
    "grammar.txt": (
        "# A note\nNoun = NOUN | PROPN\n"
        'sure case:"até"+ @Noun[lemma=край|к*й, Case!=Gen] -> PP\n  / VERB ANY _\n',
        lambda path: apply_rules(RuleSet(grammars=path)),
    ),
    "lexicon.txt": (
        "# A note\nsure: {ver} ... até>3:case [NOUN|PRON]>1:obl\nякий знаю\n",
        lambda path: apply_rules(RuleSet(lexicons=path)),
    ),
    "a.toml": (PROFILE, lambda path: format_sentences(enhance(parse_sentences(TREEBANK), profile=path))),
    "recipe.toml": (
        'seed = 3\n[[treebank]]\nlang = "pt"\ntrain = ["/a.conllu"]\n',
        lambda path: build_recipe(path, {}),
    ),
    "a.penn": ("#2 CP1-2\n(STA+fcl (SUBJ+np (>N+art O) (H+n café))\n  (P+v-fin é) (.))\n", read_noun_phrases),
    "a.ad": (
        "<s>\nCF0-1\nA1\nSUBJ:np\n=>N:art('o' M S)\tO\n=H:n('café')\tcafé\n.\n</s>\n",
        read_noun_phrases,
    ),
    "a.xml": (
        '<tree cat="np">\n<t cat="art">O</t><t cat="n">café</t><punct ort="."/></tree>\n',
        read_noun_phrases,
    ),
    "parallel.txt": ("o café\nйого край\n", read_parallel_texts),
}
FILE_VARIANTS = {
    "bom": lambda text: "\ufeff" + text,
    "crlf": lambda text: text.replace("\n", "\r\n"),
    "no final newline": str.rstrip,
    "blank rows": lambda text: text + "\n \n\n",
    "trailing spaces": lambda text: text.replace("\n", " \n"),
    "nfd": lambda text: unicodedata.normalize("NFD", text),
}
MUTATIONS = [
    *"\t\n\r _-.#|:=@![](){}<>\"'*?+/\\,019²\0\ufeff\u0301\u2028«…→",
    "",
    "...",
    "9" * 5000,
    "root",
    "conj",
]


@pytest.mark.parametrize("name", SAMPLE_FILES)
def test_reader_formatting_variants_give_same_result(tmp_path, name):
    text, read_file = SAMPLE_FILES[name]
    (tmp_path / name).write_bytes(text.encode())
    expected = read_file(tmp_path / name)
    assert expected
    assert expected != ([], [])
    path = tmp_path / f"мой файл (2) {name}"
    for variant_name, apply_variant in FILE_VARIANTS.items():
        path.write_bytes(apply_variant(text).encode())
        assert read_file(path) == expected, variant_name


@pytest.mark.filterwarnings("ignore::treewright.TreewrightWarning")
@pytest.mark.parametrize("name", SAMPLE_FILES)
def test_reader_mutated_file_is_accepted_or_raises_treewright_error(tmp_path, name):
    text, read_file = SAMPLE_FILES[name]
    random = Random(0)
    accepted_count = rejected_count = 0
    for _ in range(100):
        fragments = re.findall(r"(?s)\w+|.", text)
        for _ in range(random.randint(1, 3)):
            index = random.randrange(len(fragments))
            fragments[index : index + random.randint(0, 1)] = [
                random.choice(random.choice([MUTATIONS, fragments]))
            ]
        (tmp_path / name).write_bytes("".join(fragments).encode())
        try:
            read_file(tmp_path / name)
        except TreewrightError:
            rejected_count += 1
        else:
            accepted_count += 1
    assert accepted_count > 0
    assert rejected_count > 0


def test_json_output_invalid_misc_values_are_literal_text(tmp_path):
    rows = (
        "1 Go go VERB _ _ 0 root 0:root SpacesAfter=\\uD800",
        f"1.1 x _ _ _ _ _ _ 1:conj CopyOf={'9' * 5000}",
    )
    (line,) = "".join(
        iter_json_lines(parse_sentences(build_conllu(*rows)), OptionalFields(True, True))
    ).splitlines()
    assert '"text":"Go\\\\uD800"' in line


def test_read_toml_error_shows_invisible_character(tmp_path):
    (tmp_path / "a.toml").write_text("[parents]\nonly =\u00a0''\n", encoding="utf-8")
    with pytest.raises(InputError, match=r"line 2.*only =\\xa0"):
        enhance([], profile=tmp_path / "a.toml")


def test_mine_lexicon_omits_label_outside_lexicon_syntax(tmp_path):
    (path := tmp_path / "a.conllu").write_text(TREEBANK.replace("expl", "expl:звар"), encoding="utf-8")
    _, mine_file = SAMPLE_FILES["a.cupt"]
    assert mine_file(path) == ["{ver}[VERB] se>1  # 1 matches, 100% right"]


def test_cli_ascii_locale_preserves_cyrillic_file_names(tmp_path):
    (tmp_path / "мой текст.txt").write_text("O café", encoding="utf-8")
    (tmp_path / "правила.txt").write_text('det:ANY @"café" -> NP', encoding="utf-8")
    environment = os.environ | {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    result = run_cli("hints", "мой текст.txt", "--grammar", "правила.txt", cwd=tmp_path, env=environment)
    (sentence,) = parse_sentences(result.stdout)
    assert sentence.id == "мой_текст-1"
    assert sentence.misc[0] == "Rule=правила.txt:1"
    assert result.stderr == ""
