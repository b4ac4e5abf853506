"""Convert trained PyTorch networks to a model directory: quantization, ONNX export and calibration."""
