"""Loads and runs a model folder: ONNX weights and JSON, never code."""
