"""Accuracy, replay and speed. Each module runs as `python -m evals.<name>`."""
