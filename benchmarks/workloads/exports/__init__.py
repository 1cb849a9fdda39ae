"""Models that PyTorch exports to ONNX."""
