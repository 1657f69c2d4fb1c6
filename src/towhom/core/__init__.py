"""The types and small tools that every other package uses."""
