"""Training and export: the only package that imports PyTorch."""

import os

# The Hugging Face client sends usage telemetry unless this is set before it is imported.
os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
