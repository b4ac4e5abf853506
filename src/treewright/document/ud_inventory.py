"""The features and common relation subtypes of the UD guidelines (universaldependencies.org/u/)."""

from treewright.document.tagsets import make_word_set

VALUES_BY_FEATURE = {
    "Abbr": "Yes",
    "Animacy": "Anim Hum Inan Nhum",
    "Aspect": "Hab Imp Iter Perf Prog Prosp",
    "Case": "Abe Abl Abs Acc Add Ade All Ben Cau Cmp Cns Com Dat Del Dis Ela Equ Erg Ess Gen Ill Ine Ins Lat "
    "Loc Nom Par Per Sbe Sbl Spl Sub Sup Tem Ter Tra Voc",
    "Clusivity": "Ex In",
    "Definite": "Com Cons Def Ind Spec",
    "Degree": "Abs Aug Cmp Dim Equ Pos Sup",
    "Deixis": "Abv Bel Even Med Nvis Prox Remt",
    "DeixisRef": "1 2",
    "Evident": "Fh Nfh",
    "ExtPos": "ADJ ADP ADV AUX CCONJ DET INTJ NOUN NUM PART PRON PROPN SCONJ VERB",
    "Foreign": "Yes",
    "Gender": "Com Fem Masc Neut",
    "Mood": "Adm Cnd Des Imp Ind Int Irr Jus Nec Opt Pot Prp Qot Sub",
    "NumType": "Card Dist Frac Mult Ord Range Sets",
    "Number": "Coll Count Dual Grpa Grpl Inv Pauc Plur Ptan Sing Tri",
    "Person": "0 1 2 3 4",
    "Polarity": "Neg Pos",
    "Polite": "Elev Form Humb Infm",
    "Poss": "Yes",
    "PronType": "Art Dem Emp Exc Ind Int Neg Prs Rcp Rel Tot",
    "Reflex": "Yes",
    "Tense": "Fut Imp Past Pqp Pres",
    "Typo": "Yes",
    "VerbForm": "Conv Fin Gdv Ger Inf Part Sup Vnoun",
    "Voice": "Act Antip Bfoc Cau Dir Inv Lfoc Mid Pass Rcp",
}

DOCUMENTED_FEATURES = frozenset(
    f"{name}={value}" for name, values in VALUES_BY_FEATURE.items() for value in values.split()
)
# Features that several treebanks use, each with its own values.
OPEN_FEATURE_NAMES = make_word_set(
    "AdpType AdvType Clitic ConjType Derivation Echo Hyph InflClass NameType NounClass NounType NumForm "
    "NumValue Orth PartType PrepCase PunctSide PunctType Style Subcat Uninflect Variant VerbType"
)
FEATURE_NAMES = OPEN_FEATURE_NAMES.union(VALUES_BY_FEATURE)
COMMON_SUBTYPED_LABELS = make_word_set(
    "acl:relcl advcl:relcl advmod:emph advmod:lmod aux:pass cc:preconj compound:lvc compound:prt "
    "compound:redup compound:svc csubj:outer csubj:pass det:numgov det:nummod det:poss expl:impers expl:pass "
    "expl:pv flat:foreign flat:name nmod:poss nmod:tmod nsubj:outer nsubj:pass nummod:gov obl:agent obl:arg "
    "obl:lmod obl:tmod"
)
