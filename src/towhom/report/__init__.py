"""A page to explore a chat, its figures as data, and its graph of who talks to whom."""

from towhom.report.writing import write_report

__all__ = ["write_report"]
