"""Tests of the bundled profiles and of user overrides."""

import subprocess

import pytest
from support.enhanced_graphs import PROFILE_LANGUAGES, compute_enhanced_deps
from support.helpers import BIN_DIRECTORY, build_conllu

from treewright import InputError
from treewright.rules.enhanced.enhancer import Enhancer, validate_profile
from treewright.rules.enhanced.profile import Enhancement

# "The woman who wants to sing lives in town and in Rome, and works, and he in Oslo" uses every enhancement.
TREE_TEMPLATE = (
    "woman/NOUN/5/nsubj {0}/PRON/3/nsubj{2} wants/VERB/1/acl:relcl sing/VERB/3/xcomp lives/VERB/0/root "
    "{1}/ADP/7/case town/NOUN/5/obl/Case=Loc Rome/PROPN/7/conj works/VERB/5/conj he/PRON/5/conj "
    "Oslo/PROPN/10/orphan"
)
# The relative word, the preposition, and the features of the relative word.
TEMPLATE_ARGUMENTS = {
    "en": ("who", "in", "/PronType=Rel"),
    "pt": ("que", "em", ""),
    "bg": ("която", "в", "/PronType=Rel"),
    "be": ("які", "у", ""),
    "ru": ("который", "в", ""),
    "uk": ("який", "в", ""),
    None: ("die", "in", "/PronType=Rel"),
}
MARKER_TREE = "sat/VERB/0/root betwixt/ADP/3/case us/PRON/1/obl/Case=Acc them/PRON/3/conj"


def detect_enhancements(lang, **options):
    """Enhance the template tree, and return the names of the enhancements that changed it."""
    deps = compute_enhanced_deps(TREE_TEMPLATE.format(*TEMPLATE_ARGUMENTS[lang]), lang=lang, **options)
    relative_word = TEMPLATE_ARGUMENTS[lang][0]
    antecedent_deps = deps.get("woman", "")
    is_applied_by_name = {
        "gapping": "10.1" in deps,
        "markers": "town" in deps,
        "parents": "5:obl" in deps.get("Rome", ""),
        "dependents": "9:nsubj" in antecedent_deps,
        "control": "4:nsubj" in antecedent_deps + deps.get(relative_word, ""),
        "relatives": "3:nsubj" in antecedent_deps,
    }
    return {name for name, is_applied in is_applied_by_name.items() if is_applied}


@pytest.mark.parametrize("lang", PROFILE_LANGUAGES)
def test_enhance_all_applies_six_enhancements(lang):
    assert detect_enhancements(lang, all=True) == set(Enhancement)


@pytest.mark.parametrize("lang", PROFILE_LANGUAGES)
def test_enhance_without_disables_only_named_enhancement(lang):
    for name in Enhancement:
        assert detect_enhancements(lang, all=True, without=[name]) == set(Enhancement) - {name}


def test_enhance_without_unknown_name_raises():
    with pytest.raises(InputError, match="'gaps'; it must be one of gapping"):
        compute_enhanced_deps(MARKER_TREE, without=["gaps"])


@pytest.mark.parametrize(
    ("lang", "disabled_enhancements"),
    [("bg", {"gapping", "parents"}), ("be", {"dependents"}), ("uk", {"markers"})],
)
def test_bundled_profile_follows_treebank_conventions(lang, disabled_enhancements):
    assert detect_enhancements(lang) == set(Enhancement) - disabled_enhancements


@pytest.mark.parametrize("lang", ["pt", "ru"])
def test_bundled_profile_known_labels_pass_ud_validator(lang, tmp_path):
    known_labels = Enhancer().load_profile(lang).markers.known_labels
    labels = [*known_labels, "nsubj:xsubj", "csubj:xsubj", "ref", "obl:nonsense"]
    rows = ("# text = a b", "1 a a VERB _ _ 0 root 0:root", "2 b b NOUN _ _ 1 obl 1:{}")
    path = tmp_path / "labels.conllu"
    path.write_text(
        "".join(
            build_conllu(f"# sent_id = {index}", *rows).format(label) for index, label in enumerate(labels)
        ),
        encoding="utf-8",
    )
    command = [BIN_DIRECTORY / "udvalidate", "--lang", lang, "--level", "4", "--max-err", "0", path]
    result = subprocess.run(command, capture_output=True, text=True)
    error_lines = [line for line in (result.stdout + result.stderr).splitlines() if "unknown-edeprel" in line]
    assert len(error_lines) == 1
    assert "obl:nonsense" in error_lines[0]


def test_user_profile_overrides_language_profile(tmp_path):
    path = tmp_path / "мой profile.toml"
    path.write_text('use = ["markers"]\r\n[markers]\r\nonly_known = false', encoding="utf-8-sig")
    assert compute_enhanced_deps(MARKER_TREE, lang="en", profile=path) == {"us": "1:obl:betwixt"}


def test_user_profile_false_control_label_disables_relation(tmp_path):
    path = tmp_path / "profile.toml"
    path.write_text("control.labels.xcomp = false")
    assert compute_enhanced_deps("I/PRON/2/nsubj try/VERB/0/root go/VERB/2/xcomp", profile=path) == {}


@pytest.mark.parametrize(
    ("settings", "expected_message"),
    [
        ("[markers]\nonly_know = false", r"profile.toml: .*unknown field `only_know`"),
        ('control.labels.xcomp = "x subj"', r"matching regex.*control.labels"),
    ],
)
def test_user_profile_invalid_setting_raises(tmp_path, settings, expected_message):
    path = tmp_path / "profile.toml"
    path.write_text(settings)
    with pytest.raises(InputError, match=expected_message):
        compute_enhanced_deps(MARKER_TREE, profile=path)
    with pytest.raises(InputError, match=expected_message):
        validate_profile(path)
