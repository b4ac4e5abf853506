"""SVG and TikZ output: one file for all sentences, or a directory with one file per sentence."""

import re
from collections.abc import Iterable
from contextlib import closing
from pathlib import Path

from treewright.errors import InputError
from treewright.filesystem.atomic_write import create_file
from treewright.filesystem.text_files import open_output
from treewright.formats.sentence_ids import IdRegistry, get_effective_id
from treewright.normalization import normalize_nfc
from treewright.render.diagram import Figure
from treewright.render.output_formats import render_figures
from treewright.render.svg import SVG_HEADER
from treewright.render.tikz import TIKZ_HEADER

__all__ = ["render_figures", "write_figure_files"]

# Other characters are special in paths, in shells or in the argument of `\input`.
_UNSAFE_CHARACTERS_PATTERN = re.compile(r"[^\w.()-]+|^[.-]+")
_MAX_STEM_BYTES = 200


def write_figure_files(
    figures: Iterable[Figure], directory: Path, output_format: str, *, force: bool
) -> None:
    """Write each figure to a file in `directory` that is named after its sentence id.

    File names come from the input, so a file without the figure header is replaced only with `force`.
    """
    if directory.is_file():
        raise InputError(f"{directory} is a file, not a directory; use a different --output-dir")
    directory.mkdir(parents=True, exist_ok=True)
    suffix, header = (".svg", SVG_HEADER) if output_format == "svg" else (".tex", TIKZ_HEADER)
    with closing(IdRegistry(str.casefold)) as used_stems:  # Some file systems ignore case.
        for figure_number, figure in enumerate(figures, 1):
            stem = _build_file_stem(get_effective_id(figure.sentence) or str(figure_number))
            path = directory / (used_stems.reserve_id(stem) + suffix)
            text = "".join(render_figures([figure], output_format))
            if create_file(path, text.encode()):
                continue
            if not force and path.exists() and not _has_header(path, header):
                raise InputError(
                    f"{path} exists and is not a figure from treewright; "
                    "use a different --output-dir, or pass --force to replace it"
                )
            with open_output(path) as stream:
                stream.write(text)


def _build_file_stem(sentence_id: str) -> str:
    stem = _UNSAFE_CHARACTERS_PATTERN.sub("_", normalize_nfc(sentence_id))
    return stem.encode()[:_MAX_STEM_BYTES].decode(errors="ignore")


def _has_header(path: Path, header: str) -> bool:
    with path.open(encoding="utf-8", errors="replace") as stream:
        return stream.read(len(header)) == header
