"""Shard boundaries and digests."""

from treewright import Record
from treewright.formats.detection import InputFormat
from treewright.formats.sources import InputSource
from treewright.shards.partitioning import partition_inputs


def test_partition_inputs_long_documents_end_shard_early():
    records = (Record(record_id, "x" * 400_000) for record_id in range(7))
    assert [len(shard.inputs) for shard in partition_inputs(records, 100)] == [3, 3, 1]


def test_compute_digest_values_are_stable():
    """Existing output directories can resume only while these digests are unchanged."""
    inputs = [
        Record("a", "Go."),
        Record(7, "Да."),
        Record("c", "", error="invalid"),
        Record(None, "Stop."),
        InputSource(["Dogs ", "bark."], InputFormat.text, "a.txt"),
        InputSource(["Cats\n"], InputFormat.lines, "b.txt"),
        InputSource(["Yes"], InputFormat.text, "c.txt"),
    ]
    digests = [shard.compute_digest() for shard in partition_inputs(inputs, 2)]
    assert digests == ["3e6b26a5ea8780ce", "2af5d0233c08e68b", "a688c285f87c7f7c", "13e62a40985aea16"]
