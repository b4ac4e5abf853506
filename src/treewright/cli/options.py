"""Declarations of the options that several commands share."""

from pathlib import Path
from typing import Annotated

import typer

from treewright.cli.output import OutputFormat
from treewright.formats.detection import InputFormat
from treewright.formats.records import OnError

EncodingOption = Annotated[
    str, typer.Option("--encoding", metavar="NAME", help="Encoding of the input files.")
]
OutputPathOption = Annotated[
    str, typer.Option("-o", metavar="FILE", help="Output file. Default: stdout.", show_default=False)
]
InputFilesArgument = Annotated[
    list[str] | None,
    typer.Argument(
        metavar="[FILE]...",
        help="Text, CoNLL-U, HTML, Markdown, JSONL or CSV files, optionally gzipped, or directories. "
        "Default: stdin.",
    ),
]
ModelOption = Annotated[
    str,
    typer.Option(metavar="NAME|DIR", help="Bundled model (base, fast or commercial), or a model directory."),
]
LanguageOption = Annotated[
    str | None,
    typer.Option(metavar="CODE", help="Language code, or a list such as en,pt. Default: detected."),
]
InputFormatOption = Annotated[
    InputFormat,
    typer.Option(
        "--input",
        help="Input format. lines: one sentence per line. tokens: also pre-tokenized. "
        "html and markdown also apply to the text of records.",
    ),
]
OutputFormatOption = Annotated[
    OutputFormat | None,
    typer.Option(
        "--output",
        help="Output format. csv: a table. tree, svg, tikz: diagrams. brackets: bracketed chunks. "
        "Default: inferred from the -o extension, or else conllu.",
    ),
]
ForceOption = Annotated[
    bool, typer.Option("--force", help="Allow -o to overwrite a model file, done sentences or pinned cells.")
]
TextFieldOption = Annotated[
    str | None, typer.Option(metavar="NAME", help="JSONL or CSV field with the text. Default: text.")
]
IdFieldOption = Annotated[
    str | None,
    typer.Option(
        metavar="NAME", help="JSONL or CSV field with the id. Default: id, or else a generated number."
    ),
]
KeepFieldsOption = Annotated[
    list[str] | None,
    typer.Option(metavar="NAME", help="JSONL or CSV field to copy to the output. May be repeated."),
]
OnErrorOption = Annotated[
    OnError, typer.Option(help="Handling of an invalid record. record: report it and continue.")
]
GrammarsOption = Annotated[
    list[str] | None,
    typer.Option(metavar="FILE|bundled", help="Grammar whose chunk rules generate hints. May be repeated."),
]
LexiconsOption = Annotated[
    list[str] | None,
    typer.Option(metavar="FILE|bundled", help="Lexicon of expressions or terms. May be repeated."),
]
TermsOption = Annotated[bool, typer.Option("--terms", help="Write the matched terms and labels to MISC.")]
DictionariesOption = Annotated[
    list[str] | None,
    typer.Option(
        metavar="FILE", help="TSV or CSV of forms with their lemmas, tags or words. May be repeated."
    ),
]
ThreadsOption = Annotated[
    int | None,
    typer.Option(metavar="N", help="Number of threads or processes. Default: one per core, up to 8."),
]
ProfileOption = Annotated[
    str | None,
    typer.Option(metavar="FILE", help="Enhancement rule settings that override the language's profile."),
]
EncoderOption = Annotated[
    str | None,
    typer.Option(
        metavar="NAME|DIR", help="Pretrained encoder for word similarity. Requires the train extra."
    ),
]
DataDirectoryOption = Annotated[
    Path | None, typer.Option("--data", metavar="DIR", help="Base directory of the data files.")
]
DeviceOption = Annotated[
    str | None, typer.Option(metavar="cpu|cuda", help="Training device. Default: cuda if available.")
]
