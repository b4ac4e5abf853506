from support.scoring import evaluate_rows


def test_evaluate_enhanced_graph_counts_each_enhancement_type():
    gold_rows = [
        "1 boy _ NOUN _ _ 0 root 0:root|3:nsubj",
        "2 who _ PRON _ _ 3 nsubj 1:ref",
        "3 came _ VERB _ _ 1 acl:relcl 1:acl:relcl",
        "4 I _ PRON _ _ 5 nsubj 5:nsubj|6:nsubj:xsubj|7:nsubj",
        "5 want _ VERB _ _ 1 parataxis 1:parataxis",
        "6 go _ VERB _ _ 5 xcomp 5:xcomp",
        "7 try _ VERB _ _ 5 conj 1:parataxis|5:conj:and",
    ]
    system_rows = [row.replace("|7:nsubj", "").replace(":and", ":or") for row in gold_rows]
    counts = evaluate_rows(gold_rows, system_rows)
    assert dict(list(counts.items())[13:21]) == {
        "ELAS": (9, 11, 10),
        "EULAS": (10, 11, 10),
        "EnhancedOnly": (4, 6, 5),
        "Markers": (0, 1, 1),
        "Parents": (1, 1, 1),
        "Dependents": (0, 1, 0),
        "Control": (1, 1, 1),
        "Relatives": (2, 2, 2),
    }


def test_evaluate_empty_nodes_at_different_positions_match_by_dependents():
    counts = evaluate_rows(
        ["1 a _ X _ _ 0 root 1.1:nsubj", "1.1 _ _ _ _ _ _ _ 0:root", "2 b _ X _ _ 1 orphan 1.1:obj"],
        ["0.1 _ _ _ _ _ _ _ 0:root", "1 a _ X _ _ 0 root 0.1:nsubj", "2 b _ X _ _ 1 orphan 0.1:obl"],
    )
    assert counts["EmptyNodes"] == (1, 1, 1)
    assert counts["GapArcs"] == (2, 3, 3)
    assert counts["ELAS"] == (0, 0, 0)
