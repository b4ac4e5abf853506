"""Score a JSON Lines file of short texts with expected sentences, tokens and lemmas, by kind.

Each record has a `kind`, a `lang` and a `text`, and any of `sentences` (their texts), `tokens` (which must
occur as a token or as a word of a multiword token) and `lemmas` (by form).
"""

import json
from argparse import ArgumentParser
from collections import Counter
from pathlib import Path

from common import print_rows

import treewright

CHECK_NAMES = ("sentences", "tokens", "lemmas")


def find_failures(case: dict, sentences: list[treewright.Sentence]) -> dict[str, object]:
    """Return the actual value for each check of `case` that fails."""
    texts = [sentence.text for sentence in sentences]
    forms = [form for sentence in sentences for form in sentence.forms]
    token_forms = [token.form for sentence in sentences for token in sentence.tokens]
    lemmas = {pair for sentence in sentences for pair in zip(sentence.forms, sentence.lemmas, strict=True)}
    failures: dict[str, object] = {}
    if "sentences" in case and texts != [" ".join(text.split()) for text in case["sentences"]]:
        failures["sentences"] = texts
    if not set(case.get("tokens", ())) <= {*forms, *token_forms}:
        failures["tokens"] = forms
    if incorrect_lemmas := dict(case.get("lemmas", {}).items() - lemmas):
        failures["lemmas"] = sorted(pair for pair in lemmas if pair[0] in incorrect_lemmas)
    return failures


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("path", type=Path)
    parser.add_argument("--model", default="base")
    parser.add_argument("--give-lang", action="store_true", help="pass each record's lang to the model")
    parser.add_argument("--checks", nargs="+", choices=CHECK_NAMES, default=CHECK_NAMES)
    options = parser.parse_args()
    nlp = treewright.load(options.model)
    total_counts, pass_counts = Counter(), Counter()
    for line in filter(str.strip, options.path.read_text(encoding="utf-8-sig").split("\n")):
        case = json.loads(line)
        document = nlp.with_options(lang=case["lang"] if options.give_lang else None)(case["text"])
        failures = find_failures(case, list(document))
        failures = {name: value for name, value in failures.items() if name in options.checks}
        total_counts[case["kind"]] += 1
        pass_counts[case["kind"]] += not failures
        if failures:
            print(f"Failed {case['kind']}: {case['text']!r}: {failures}")
    total_counts["All"], pass_counts["All"] = total_counts.total(), pass_counts.total()
    print_rows(
        {
            kind: {"Passed": str(pass_counts[kind]), "Cases": str(count)}
            for kind, count in total_counts.items()
        }
    )


if __name__ == "__main__":
    main()
