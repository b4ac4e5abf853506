"""Draw docs/accuracy-and-speed.svg from the tables of docs/benchmarks.md."""

from pathlib import Path
from statistics import fmean

from matplotlib import pyplot

DOCS_DIRECTORY = Path(__file__).parents[1] / "docs"
TREEBANK_COLUMNS_BY_TITLE = {
    "English (EWT and GUM)": slice(0, 2),
    "Six treebanks in five languages": slice(0, 6),
}


def read_table_row(row_label: str) -> list[str]:
    """Return the cells of the first table row with `row_label`."""
    lines = (DOCS_DIRECTORY / "benchmarks.md").read_text(encoding="utf-8").splitlines()
    return next(line for line in lines if line.startswith(f"| {row_label} |")).strip("| ").split(" | ")[1:]


def read_mean_las(row_label: str, treebank_columns: slice) -> float:
    return fmean(map(float, read_table_row(row_label)[treebank_columns]))


def main() -> None:
    speed_ratios = {model: float(read_table_row(f"`{model}`, `nlp.pipe`")[1]) for model in ("base", "fast")}
    max_speed_ratio = max(3, 1.2 * max(speed_ratios.values()))
    pyplot.rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "0", "font.size": 9})
    figure, subplots = pyplot.subplots(1, 2, figsize=(8.4, 3), layout="constrained")
    for axes, (title, treebank_columns) in zip(subplots, TREEBANK_COLUMNS_BY_TITLE.items(), strict=True):
        for model, speed_ratio in speed_ratios.items():
            point = speed_ratio, read_mean_las(f"`{model}`", treebank_columns)
            model_marker = axes.scatter(*point, color="tab:blue", zorder=3)
            axes.annotate(model, point, (6, -10), textcoords="offset points", weight="bold")
        for baseline in ("Stanza 1.5.1", "UDPipe 2"):
            las = read_mean_las(f"{baseline}, published", treebank_columns)
            baseline_line = axes.axhline(las, color="tab:orange", linestyle="--", linewidth=1)
            axes.annotate(
                baseline, (max_speed_ratio - 0.05, las), (0, 3), textcoords="offset points", ha="right"
            )
        spacy_line = axes.axvline(1, color="grey", linestyle=":", linewidth=1)
        axes.set(title=title, xlabel="Speed in English, as a multiple of spaCy's", ylabel="LAS from raw text")
        axes.set_xlim(0, max_speed_ratio)
        axes.margins(y=0.15)
        axes.spines[["top", "right"]].set_visible(False)
    labels = [
        "Measured here",
        "Published; speed not measured",
        "spaCy sm, measured here; it gives no UD trees",
    ]
    handles = [model_marker, baseline_line, spacy_line]
    figure.legend(handles, labels, loc="outside lower center", ncols=3, frameon=False)
    figure.savefig(DOCS_DIRECTORY / "accuracy-and-speed.svg", metadata={"Date": None, "Creator": None})


if __name__ == "__main__":
    main()
