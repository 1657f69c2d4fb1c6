"""Data only: towhom finds its `accurate` model in the folder `model`, beside this file."""
