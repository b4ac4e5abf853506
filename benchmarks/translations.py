"""Apertium translations of the Belarusian treebank for transfer.py, and their recovery after failures."""

import shlex
import shutil
import subprocess
from argparse import Namespace
from pathlib import Path

from common import get_treebank_path, print_table

import treewright
from treewright import Sentence
from treewright.transfer.fragments import translate_in_fragments
from treewright.transfer.translator import Translator

RUSSIAN_COMMAND = "apertium -u bel-rus"
UKRAINIAN_COMMAND = "apertium -u rus-ukr"
_RECOVERY_SAMPLE_STEP = 50


def translate_texts(texts: list[str], command: str) -> list[str]:
    """Return the translation of each text, or "" if it failed."""
    return [
        result if isinstance(result, str) else "" for result in Translator(command).translate_texts(texts)
    ]


def create_ukrainian_command(directory: Path) -> str:
    """Return a command for rus-ukr that gives its tagger one analysis per word, as ambiguity crashes it."""
    if not (program_path := shutil.which("apertium")):
        raise SystemExit("apertium is not on the PATH")
    mode = (Path(program_path).resolve().parents[1] / "share/apertium/modes/rus-ukr.mode").read_text("utf-8")
    (directory / "modes").mkdir(exist_ok=True)
    (directory / "modes/rus-ukr.mode").write_text(mode.replace("cg-proc -w", "cg-proc -w -1"), "utf-8")
    return shlex.join(["apertium", "-d", str(directory), "-u", "rus-ukr"])


def load_translations(options: Namespace, directory: Path) -> tuple[list[Sentence], dict[str, list[str]]]:
    """Return the Belarusian gold sentences, and their Apertium translations by language ("" if failed)."""
    gold = list(treewright.read(get_treebank_path(options, "be_hse")))
    texts, translations = [sentence.text for sentence in gold], {}
    for lang in ("ru", "uk"):
        path = (options.translations or directory) / f"{options.split}.{lang}"
        if not path.exists():
            path.parent.mkdir(parents=True, exist_ok=True)
            command = RUSSIAN_COMMAND if lang == "ru" else create_ukrainian_command(directory)
            path.write_text("".join(f"{line}\n" for line in translate_texts(texts, command)), "utf-8")
        texts = translations[lang] = path.read_text("utf-8").splitlines()
    return gold, translations


def count_recovered_sentences(options: Namespace, directory: Path) -> None:
    """Count the sample sentences on which the unmodified rus-ukr fails, and those that fragments recover."""
    _, translations = load_translations(options, directory)
    texts = translations["ru"][::_RECOVERY_SAMPLE_STEP]
    failed_fragments = []

    def translate_fragment(text: str) -> str | None:
        # After a crash of its tagger, Apertium writes nothing, but can exit with status 0.
        result = subprocess.run(
            shlex.split(UKRAINIAN_COMMAND), input=f"{text}\n", capture_output=True, encoding="utf-8"
        )
        if result.returncode or not result.stdout.strip():
            failed_fragments.append(text)
            return None
        return result.stdout.strip()

    failed_texts = [text for text in texts if not translate_fragment(text)]
    failed_fragments.clear()
    results = [translate_in_fragments(text, translate_fragment) for text in failed_texts]
    counts = {
        "Sentences": len(texts),
        "Failed sentences": len(failed_texts),
        "Recovered sentences": sum(map(bool, results)),
        "Words in failed sentences": sum(len(text.split()) for text in failed_texts),
        "Copied words": sum(" " not in fragment for fragment in failed_fragments),
    }
    print_table({name: {"`rus-ukr`": str(count)} for name, count in counts.items()})
