"""Check that the optional dependencies of a feature are installed."""

from importlib.util import find_spec

from treewright.errors import MissingExtraError

_PACKAGES_BY_EXTRA = {
    "ray": ("ray",),
    "server": ("fastapi", "fastapi_offline", "httptools", "iso639", "python_multipart", "uvicorn"),
    "spacy": ("spacy",),
    "train": ("torch", "transformers", "onnx", "onnxscript", "safetensors"),
}


def require_extra(extra: str, feature_name: str) -> None:
    """Raise `MissingExtraError`, with the install command, if any package of `extra` is missing.

    All packages are checked at once, because some are imported only at a late stage of a run.
    """
    for package in _PACKAGES_BY_EXTRA[extra]:
        if find_spec(package) is None:
            suggestion = f'in the treewright source directory, run: pip install ".[{extra}]"'
            raise MissingExtraError(f"{feature_name} requires {package}; {suggestion}", name=package)
