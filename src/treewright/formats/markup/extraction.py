"""Select the extractor of a markup format. A parser is imported only when its format is read."""

from treewright.formats.detection import InputFormat
from treewright.formats.markup.extracted_text import ExtractedText


def extract_text(source: str, markup_format: InputFormat) -> ExtractedText:
    """Return the prose of `source`, which is HTML or Markdown."""
    if markup_format == InputFormat.html:
        from treewright.formats.markup.html_text import extract_html_text

        return extract_html_text(source)
    from treewright.formats.markup.markdown_text import extract_markdown_text

    return extract_markdown_text(source)
