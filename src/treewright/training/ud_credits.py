"""Read the name, contributors and licence of a UD treebank from the documents in its directory."""

import re
from pathlib import Path

from treewright.filesystem.text_files import open_text
from treewright.model_format.manifest import Credit, is_non_commercial

_METADATA_PATTERN = re.compile(
    r"^[ \t]*(licen[cs]e|contributors)[ \t]*:[ \t]*(\S.*?)\s*$", re.MULTILINE | re.IGNORECASE
)
_CREATIVE_COMMONS_URL_PATTERN = re.compile(r"creativecommons\.org/licenses/([a-z-]+)/(\d\.\d)")
_CREATIVE_COMMONS_TITLE_PATTERN = re.compile(
    r"Attribution((?:[-\s]+(?:Non-?Commercial|Share[- ]?Alike|NoDeriv[a-z]+))*)\s+(\d\.\d)", re.IGNORECASE
)
_CODE_BY_LICENCE_ELEMENT = {"commercial": "NC", "alike": "SA", "deriv": "ND"}
_REPOSITORY_NAME_PATTERN = re.compile(r"UD_[A-Za-z_]+-[A-Za-z0-9]+")
_DOCUMENT_SUFFIXES = ("", ".md", ".rst", ".txt")
_MAX_LICENCE_LENGTH = 200


def read_treebank_credit(directory: Path) -> Credit:
    """Return the credit of the treebank in `directory`, from its README and its licence files.

    The README's licence takes precedence, unless only a licence file forbids commercial use.
    """
    readme_text = _read_documents(directory, "readme")
    metadata = {
        key.lower().replace("license", "licence"): value
        for key, value in _METADATA_PATTERN.findall(readme_text)
    }
    name, url = directory.resolve().name, ""
    if match := _REPOSITORY_NAME_PATTERN.match(name):
        name, url = match[0].replace("_", " "), f"https://github.com/UniversalDependencies/{match[0]}"
    if contributors := metadata.get("contributors"):
        name += f", by {contributors}"
    file_licences = _find_licences(_read_documents(directory, "licen"))
    if not (licence := metadata.get("licence")):
        licence = " and ".join(file_licences)
    elif not is_non_commercial(licence):
        licence = " and ".join([licence, *filter(is_non_commercial, file_licences)])
    return Credit(name=name, licence=licence, url=url)


def _read_documents(directory: Path, name_prefix: str) -> str:
    """Return the joined text of the documents whose lowercase name starts with `name_prefix`."""
    lines = []
    for path in sorted(directory.iterdir()):
        is_document = path.suffix.lower() in _DOCUMENT_SUFFIXES and path.is_file()
        if is_document and path.name.lower().startswith(name_prefix):
            with open_text(path, None) as file:
                lines += file.read().splitlines()
    return "\n".join(lines)


def _find_licences(text: str) -> list[str]:
    """Return the short names of the Creative Commons licences in `text`, or otherwise its first line."""
    names = [
        f"CC {codes.upper()} {version}" for codes, version in _CREATIVE_COMMONS_URL_PATTERN.findall(text)
    ]
    for elements, version in _CREATIVE_COMMONS_TITLE_PATTERN.findall(text):
        codes = [code for element, code in _CODE_BY_LICENCE_ELEMENT.items() if element in elements.lower()]
        names.append(f"CC {'-'.join(['BY', *codes])} {version}")
    first_lines = [line.strip()[:_MAX_LICENCE_LENGTH] for line in text.strip().splitlines()[:1]]
    return list(dict.fromkeys(names)) or first_lines
