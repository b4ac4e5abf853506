"""Run a search, and write its matches or its frequency table."""

import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path

from treewright.cli.figure_output import render_figures, write_figure_files
from treewright.cli.output import FIGURE_FORMATS, OutputFormat, render_output, write_csv_byte_order_mark
from treewright.cli.output_protection import open_protected_output
from treewright.document.sentence import BLANK
from treewright.formats.sentence_ids import get_path_id_stem
from treewright.progress import track_progress
from treewright.query.api import count_values, iter_matches
from treewright.query.block_search import BlockResult, search_blocks
from treewright.query.blocks import Block, ByteBlock
from treewright.query.concordance import format_concordance_line
from treewright.query.match import Match
from treewright.query.records import (
    COUNT_COLUMN,
    build_count_records,
    build_count_rows,
    build_match_header,
    build_match_row,
    group_by_sentence,
    iter_match_records,
)
from treewright.query.request import GroupingKey, Request
from treewright.render.csv_output import iter_csv_lines
from treewright.render.diagram import Figure
from treewright.render.svg import limit_svg_sentences
from treewright.render.tables import Table
from treewright.render.terminal_tree import escape_control_characters, format_tree


@dataclass(frozen=True)
class SearchWriter:
    """One search and its output. `limit` is the maximum number of matches or table rows."""

    request: Request
    blocks: Iterable[Block]
    output_path: str
    is_terminal: bool
    process_count: int
    limit: int | None
    force: bool
    field_names: tuple[str, ...]

    def write_total(self) -> None:
        """Write the number of matches."""
        with open_protected_output(self.output_path, force=self.force) as stream:
            print(
                count_values(self.request, self._track_block_progress(), [], self.process_count).total(),
                file=stream,
            )

    def write_counts(self, key_texts: list[str], keys: list[GroupingKey], output_format: str) -> None:
        """Write a column for each key, and then the count."""
        header = [*key_texts, COUNT_COLUMN]
        with open_protected_output(self.output_path, force=self.force) as stream:
            counts = count_values(self.request, self._track_block_progress(), keys, self.process_count)
            rows = build_count_rows(counts)[: self.limit]
            if output_format == "csv":
                write_csv_byte_order_mark(stream, self.output_path)
                stream.writelines(iter_csv_lines([header, *rows]))
            elif output_format == "json":
                stream.writelines(_iter_json_lines(build_count_records(key_texts, rows)))
            else:
                cells = [
                    [BLANK if value is None else escape_control_characters(str(value)) for value in row]
                    for row in rows
                ]
                print(Table(header, cells, label_column_count=len(keys)).format_text(), file=stream)

    def write_matches(self, output_format: str) -> None:
        """Write each match. The conllu, tree, svg and tikz formats write each matching sentence once."""
        blocks = self.blocks if self.is_terminal else self._track_block_progress()
        with open_protected_output(
            self.output_path, force=self.force, is_conllu=output_format == "conllu"
        ) as stream:
            if output_format == "csv":
                write_csv_byte_order_mark(stream, self.output_path)
                stream.writelines(iter_csv_lines([build_match_header(self.request, self.field_names)]))
            if self.limit or output_format in ("conllu", *FIGURE_FORMATS):
                matches = islice(iter_matches(self.request, blocks, self.process_count), self.limit)
                stream.writelines(self._render_matches(matches, output_format))
                return

            def render_block(result: BlockResult) -> list[str]:
                """Render one block in the worker process. Its output lines do not depend on other blocks."""
                return list(self._render_matches(result.iter_matches(), output_format))

            rendered_blocks = search_blocks(self.request, blocks, render_block, self.process_count)
            stream.writelines(chain.from_iterable(rendered_blocks))

    def write_figure_files(self, directory: Path, output_format: str) -> None:
        """Write one file for each sentence that has a match."""
        matches = islice(
            iter_matches(self.request, self._track_block_progress(), self.process_count), self.limit
        )
        write_figure_files(_iter_figures(matches), directory, output_format, force=self.force)

    def _render_matches(self, matches: Iterable[Match], output_format: str) -> Iterator[str]:
        use_colour = self.is_terminal and not os.environ.get("NO_COLOR")
        if output_format == "concordance":
            return (format_concordance_line(match, use_colour=use_colour) for match in matches)
        if output_format == "csv":
            return iter_csv_lines(build_match_row(match, self.field_names) for match in matches)
        if output_format == "json":
            return _iter_json_lines(iter_match_records(matches))
        if output_format in FIGURE_FORMATS:
            figures = _iter_figures(matches)
            if output_format == "svg":
                figures = limit_svg_sentences(
                    figures, "set --limit, or --output-dir for one file per sentence"
                )
            return render_figures(figures, output_format)
        groups = group_by_sentence(matches)
        if output_format == "tree":
            return (
                "".join(format_concordance_line(match, use_colour=use_colour).lstrip(" ") for match in group)
                + format_tree(sentence).partition("\n")[2]
                for sentence, group in groups
            )
        return render_output(
            (sentence for sentence, _ in groups),
            output_format=OutputFormat(output_format),
            id_stem=get_path_id_stem(self.output_path),
            optional_fields=None,
        )

    def _track_block_progress(self) -> Iterator[Block]:
        return track_progress(self.blocks, "sentences", get_size=_count_sentences)


def _iter_figures(matches: Iterable[Match]) -> Iterator[Figure]:
    for sentence, group in group_by_sentence(matches):
        yield Figure(sentence, {str(node.id) for match in group for node in match.nodes.values() if node})


def _count_sentences(block: Block) -> int:
    return block.conllu.count(b"\n1\t") if isinstance(block, ByteBlock) else len(block)


def _iter_json_lines(records: Iterable[object]) -> Iterator[str]:
    from treewright.render.json_output import encode_json

    return (encode_json(record) + "\n" for record in records)
