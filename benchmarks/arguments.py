"""The options that every benchmark takes."""

import argparse
from pathlib import Path


def parse_arguments(description, **defaults):
    """`--data`, and an option for each default given."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--data", type=Path, default=Path(__file__).parents[2] / "shared" / "data")
    for name, default in defaults.items():
        parser.add_argument(
            f"--{name}", type=Path if isinstance(default, Path) else str, default=default
        )
    arguments = parser.parse_args()
    if not arguments.data.is_dir():
        parser.error(f"{arguments.data} is no folder. See docs/training.md for the data.")
    return arguments
