"""The page: one file that holds the chat, and the script and styles in `assets`."""

from base64 import b64encode
from collections.abc import Sequence
from hashlib import sha256
from importlib.resources import files
from string import Template
from typing import BinaryIO

from towhom.core.errors import TowhomError
from towhom.report.bundling import bundle
from towhom.report.facts import Chat
from towhom.report.page_data import page_data
from towhom.writers.jsonl import to_json

MOST_BYTES = 400_000_000
"""A browser cannot read a string of much over 500 million characters."""
_STYLES = ("theme", "frame", "messages", "overview", "correcting")


def write_page(chat: Chat, file: BinaryIO, title: str, paths: Sequence[str]) -> None:
    style = "\n".join(asset(f"{name}.css") for name in _STYLES)
    script = bundle("start", asset)
    policy = (
        f"default-src 'none'; script-src {_hash(script)}; style-src {_hash(style)}; "
        "base-uri 'none'; form-action 'none'; require-trusted-types-for 'script'"
    )
    before, after = (
        Template(part).substitute(policy=policy, style=style, script=script).encode()
        for part in asset("page.html").split("$chat")
    )
    # All that users wrote is in this JSON, where without a `<` nothing can end the element.
    data = to_json(page_data(chat, title, paths)).replace(b"<", rb"\u003c")
    if len(data) > MOST_BYTES:
        raise TowhomError(
            f"Expected at most {MOST_BYTES // 10**6} MB for one page, with the fields that towhom "
            "does not know, found more. Narrow the chat with --channel, --since or --until."
        )
    file.writelines([before, data, after])


def asset(name: str) -> str:
    return (files("towhom.report") / "assets" / name).read_text("utf-8")


def _hash(source: str) -> str:
    return f"'sha256-{b64encode(sha256(source.encode()).digest()).decode()}'"
