"""The counts from which a metric is computed."""

from dataclasses import dataclass

Counts = tuple[int, int, int, int]
"""The fields of a `Score`, for one passage. A tuple takes a tenth of the time to create."""


@dataclass(frozen=True, slots=True)
class Score:
    """The counts of one metric. The ratios are percentages, and are 0 if their denominator is 0."""

    correct_count: int = 0
    gold_count: int = 0
    system_count: int = 0
    aligned_count: int = 0
    """The number of gold items with an aligned system item. For segmentation it is `correct_count`."""

    @classmethod
    def from_counts(cls, correct_count: int, gold_count: int, system_count: int) -> "Score":
        """Create a score for items that have no word alignment, such as chunks and enhanced arcs."""
        return cls(correct_count, gold_count, system_count, 0)

    def __add__(self, other: "Score") -> "Score":
        return Score(
            self.correct_count + other.correct_count,
            self.gold_count + other.gold_count,
            self.system_count + other.system_count,
            self.aligned_count + other.aligned_count,
        )

    @property
    def precision(self) -> float:
        """The percentage of system items that are correct."""
        return _compute_percentage(self.correct_count, self.system_count)

    @property
    def recall(self) -> float:
        """The percentage of gold items that the system predicted correctly."""
        return _compute_percentage(self.correct_count, self.gold_count)

    @property
    def f1(self) -> float:
        """The harmonic mean of `precision` and `recall`."""
        return _compute_percentage(2 * self.correct_count, self.gold_count + self.system_count)

    @property
    def aligned_accuracy(self) -> float:
        """The percentage of aligned words that are correct, which excludes segmentation errors."""
        return _compute_percentage(self.correct_count, self.aligned_count)

    def to_json_dict(self) -> dict[str, float]:
        """Return precision, recall and F1, rounded to two decimals."""
        return {
            "precision": round(self.precision, 2),
            "recall": round(self.recall, 2),
            "f1": round(self.f1, 2),
        }


def _compute_percentage(numerator: int, denominator: int) -> float:
    return 100 * (numerator / denominator) if denominator else 0.0
