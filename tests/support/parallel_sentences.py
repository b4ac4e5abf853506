"""Sample translations and builders for the tests of alignment and projection."""

import treewright
from treewright import Sentence
from treewright.transfer.alignment.linking import Link
from treewright.transfer.projection.correspondence import Correspondence

BELARUSIAN_TEXTS = ["Мой брат купіў новы дом.", "Мы жывём у вялікім горадзе."]
RUSSIAN_TEXTS = ["Мой брат купил новый дом.", "Мы живём в большом городе."]
EXPECTED_HEADS = [[2, 3, 0, 5, 3, 3], [2, 0, 5, 5, 2, 2]]


def build_untagged_sentence(text):
    return Sentence.from_forms(text.split())


def get_index_pairs(links):
    return [(link.source, link.target) for link in links]


def build_correspondence(source, target, link_text, **options):
    """Build a `Correspondence` from links of the form `0-1`, or `0-1-0.5` with a confidence."""
    links = []
    for link in link_text.split():
        source_index, target_index, confidence, *_ = [*link.split("-"), 1]
        links.append(Link(int(source_index), int(target_index), float(confidence)))
    return Correspondence(source, target, links, **options)


def project_sentences(target, *sources, lang="be", **options):
    return list(treewright.project(target, sources=sources, lang=lang, **options))
