"""Shared dependents, control and gapping under the settings of the bundled profiles."""

import pytest
from support.enhanced_graphs import compute_enhanced_deps

CONJOINED_CONTROL_TREE = "ён/PRON/2/nsubj хоча/VERB/0/root есці/VERB/2/xcomp піць/VERB/3/conj"
NOMINAL_CONTROL_TREE = "он/PRON/2/nsubj стал/VERB/0/root врачом/NOUN/2/xcomp"


@pytest.mark.parametrize(
    ("expletive", "expected"),
    [
        ("expl/Reflex=Yes", "2:nsubj|4:nsubj"),
        ("expl/Case=Acc", "2:nsubj|4:nsubj"),
        ("expl:pv", "2:nsubj|4:nsubj"),
        ("expl:impers/Reflex=Yes", None),
        ("expl/Case=Nom", None),
    ],
)
def test_shared_subject_is_blocked_only_by_subject_expletive(expletive, expected):
    text = f"той/PRON/2/nsubj стана/VERB/0/root се/PRON/4/{expletive} облече/VERB/2/conj"
    assert compute_enhanced_deps(text, lang="bg").get("той") == expected


@pytest.mark.parametrize(
    ("text", "form", "expected"),
    [
        ("vive/VERB/0/root de/ADP/3/case pão/NOUN/1/obl água/NOUN/3/conj", "de", "3:case|4:case"),
        ("vive/VERB/0/root de/ADP/3/case pão/NOUN/1/obl com/ADP/5/case água/NOUN/3/conj", "de", None),
        ("é/AUX/2/cop alto/ADJ/0/root magro/ADJ/2/conj", "é", "2:cop|3:cop"),
        ("é/AUX/2/cop alto/ADJ/0/root corre/VERB/2/conj", "é", None),
        ("pão/NOUN/0/root leite/NOUN/1/conj frescos/ADJ/1/amod", "frescos", "1:amod|2:amod"),
        ("pão/NOUN/0/root fresco/ADJ/1/amod leite/NOUN/1/conj", "fresco", None),
        ("chegando/VERB/2/advcl comeu/VERB/0/root dormiu/VERB/2/conj", "chegando", "2:advcl|3:advcl"),
        ("comeu/VERB/0/root chegando/VERB/1/advcl dormiu/VERB/1/conj", "chegando", None),
        ("ela/PRON/2/nsubj quer/VERB/0/root sair/VERB/2/xcomp", "ela", "2:nsubj|3:nsubj"),
        (
            "ela/PRON/2/nsubj quer/VERB/0/root ser/AUX/4/aux:pass vista/VERB/2/xcomp",
            "ela",
            "2:nsubj|4:nsubj:pass",
        ),
    ],
)
def test_portuguese_profile_follows_porttinari(text, form, expected):
    assert compute_enhanced_deps(text, lang="pt").get(form) == expected


@pytest.mark.parametrize(
    ("lang", "text", "form", "expected"),
    [
        ("be", CONJOINED_CONTROL_TREE, "ён", "2:nsubj|3:nsubj|4:nsubj"),
        ("be", "ён/PRON/2/nsubj прасіў/VERB/0/root яе/PRON/2/obj піць/VERB/2/xcomp", "ён", None),
        ("be", "ён/PRON/2/nsubj прасіў/VERB/0/root яе/PRON/2/obj піць/VERB/2/xcomp", "яе", "2:obj|4:nsubj"),
        ("bg", "той/PRON/2/nsubj накара/VERB/0/root сина/NOUN/2/obj замине/VERB/2/ccomp", "той", None),
        ("ru", CONJOINED_CONTROL_TREE, "ён", "2:nsubj|3:nsubj|4:nsubj"),
        ("ru", NOMINAL_CONTROL_TREE, "он", None),
        (
            "ru",
            "он/PRON/2/nsubj хочет/VERB/0/root быть/AUX/4/cop врачом/NOUN/2/xcomp",
            "он",
            "2:nsubj|4:nsubj",
        ),
        ("bg", "той/PRON/2/nsubj може/VERB/0/root го/PRON/2/obj види/VERB/2/xcomp", "той", "2:nsubj|4:nsubj"),
        ("bg", "той/PRON/2/nsubj реши/VERB/0/root замине/VERB/2/ccomp", "той", "2:nsubj|3:nsubj"),
        ("bg", "целта/NOUN/2/nsubj е/AUX/0/root замине/VERB/2/ccomp", "целта", None),
    ],
)
def test_control_follows_profile(lang, text, form, expected):
    assert compute_enhanced_deps(text, lang=lang).get(form) == expected


def test_control_with_all_ignores_treebank_restrictions():
    assert compute_enhanced_deps(NOMINAL_CONTROL_TREE, lang="ru", all=True)["он"] == "2:nsubj|3:nsubj"


def test_gapping_matches_pronoun_remnants_by_case():
    deps = compute_enhanced_deps(
        "брат/NOUN/2/nsubj/Case=Nom бачыць/VERB/0/root мяне/PRON/2/obj/Case=Acc "
        "цябе/PRON/2/conj/Case=Acc яна/PRON/4/orphan/Case=Nom",
        lang="be",
    )
    assert deps["цябе"] == "3.1:obj"
    assert deps["яна"] == "3.1:nsubj"


@pytest.mark.parametrize(("lang", "expected_forms"), [("uk", [","]), ("ru", []), ("en", [])])
def test_gapping_attaches_only_clause_delimiters_to_empty_node(lang, expected_forms):
    deps = compute_enhanced_deps(
        "a/PROPN/2/nsubj b/VERB/0/root c/NOUN/2/obj ,/PUNCT/6/punct «/PUNCT/6/punct d/PROPN/2/conj "
        "—/PUNCT/6/punct e/NOUN/6/orphan",
        lang=lang,
    )
    assert [form for form in ",«—" if form in deps] == expected_forms
