import pytest

from treewright.transfer.projection.label_rules import create_subtype_mapper


@pytest.mark.parametrize(
    ("lang", "requested_subtypes", "expected_labels"),
    [
        ("xx", None, ["xcomp", "nummod:gov", "acl:relcl"]),
        ("ru", None, ["xcomp", "nummod:gov", "acl"]),
        ("ru", ["xcomp:pred"], ["xcomp:pred", "nummod", "acl"]),
    ],
)
def test_subtype_mapper_strips_subtypes_unused_by_target(lang, requested_subtypes, expected_labels):
    deprels_by_language = {"uk": ["xcomp:pred", "nummod:gov"], "ru": ["nummod:gov", "flat:name"]}
    map_subtype = create_subtype_mapper(deprels_by_language, lang, requested_subtypes)
    assert list(map(map_subtype, ["xcomp:pred", "nummod:gov", "acl:relcl"])) == expected_labels
