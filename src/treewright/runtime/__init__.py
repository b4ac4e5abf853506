"""Inference: features, ONNX sessions and decoding. Training shares everything except the sessions."""

import os

# ONNX Runtime sends usage telemetry to Microsoft unless this is set before it is imported.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
