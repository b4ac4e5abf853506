from support.scoring import evaluate_rows


def build_chunk_rows(*tags):
    return [f"{word_id} w _ X _ _ _ _ _ Chunk={tag}" for word_id, tag in enumerate(tags, 1)]


def test_evaluate_chunks_match_by_exact_span():
    counts = evaluate_rows(
        build_chunk_rows("B-NP", "I-NP", "B-VP", "B-NP"), build_chunk_rows("B-NP", "B-NP", "B-VP", "B-NP")
    )
    assert counts["Chunks"] == (2, 3, 4)
    assert counts["Chunks:NP"] == (1, 2, 3)
    assert counts["Chunks:VP"] == (1, 1, 1)


def test_evaluate_gold_without_chunks_omits_chunk_metrics():
    assert "Chunks" not in evaluate_rows(["1 w"], build_chunk_rows("B-NP"))
