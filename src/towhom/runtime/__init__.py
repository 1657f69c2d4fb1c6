"""Load and run a model folder: ONNX weights and JSON, never code."""
