"""Turn Slack's markup, blocks and attachments into plain text."""

import re
from collections.abc import Iterator
from typing import Any

from towhom.readers.limits import MAX_NESTING
from towhom.readers.slack.workspace import Workspace

_MARKUP = re.compile(
    r"<([@#!]|(?=[A-Za-z][\w+.-]{0,30}:))([^<>|]*+)(?:\|([^<>]*+))?>|&(?:lt|gt|amp);"
)
_EVERYONE = ("here", "channel", "everyone", "group")
_INLINE = ("rich_text_section", "rich_text_quote", "rich_text_preformatted")
_TAGS = {
    "user": ("<@{}>", "user_id"),
    "channel": ("<#{}>", "channel_id"),
    "broadcast": ("<!{}>", "range"),
    "usergroup": ("<!subteam^{}>", "usergroup_id"),
    "emoji": (":{}:", "name"),
    "link": ("{}", "url"),
}


def plain_text(markup: str, workspace: Workspace) -> tuple[str, list[str]]:
    """Return the text, and whom it mentions. One pass, so that nothing is decoded twice."""
    mentions: dict[str, None] = {}

    def replace(match: re.Match[str]) -> str:
        sign, target, label = match.groups("")
        if match[0][0] == "&":
            return _unescape(match[0])
        label = _unescape(label)
        if sign == "@":
            mentions[target] = None
            return f"@{workspace.name_of(target) or label.removeprefix('@') or target}"
        if sign == "#":
            listed = workspace.find_channel(target)
            return f"#{label or (listed and listed.name) or target}"
        if sign == "!" and target in _EVERYONE:
            mentions["here"] = None
            return f"@{target}"
        return label or (f"@{target.rpartition('^')[2]}" if sign else _unescape(target))

    return _MARKUP.sub(replace, markup), list(mentions)


def block_markup(node: Any, depth: int = 0) -> str:
    """Return the text of Block Kit blocks as a message's markup. Buttons are left out."""
    if isinstance(node, str):
        return node
    if depth > MAX_NESTING or not isinstance(node, list | dict):
        return ""
    if isinstance(node, list):
        return "\n".join(filter(None, [block_markup(item, depth + 1) for item in node]))
    kind, elements = str(node.get("type")), node.get("elements")
    if kind in _INLINE and isinstance(elements, list):
        return "".join([block_markup(item, depth + 1) for item in elements])
    if kind == "text":
        return _escape(block_markup(node.get("text"), depth + 1))
    if kind in _TAGS and not node.get("text"):
        form, key = _TAGS[kind]
        return form.format(block_markup(node.get(key), depth + 1))
    if kind == "actions":
        return ""
    return block_markup([node.get("text"), node.get("fields"), elements], depth + 1)


def attachment_markup(attachments: list[dict[str, Any]]) -> Iterator[str]:
    for attachment in attachments:
        parts = [attachment.get(key) for key in ("pretext", "title", "text", "blocks")]
        if markup := block_markup(parts) or block_markup(attachment.get("fallback")):
            yield markup


def _escape(text: str) -> str:
    return text.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")


def _unescape(text: str) -> str:
    return text.replace("&lt;", "<").replace("&gt;", ">").replace("&amp;", "&")
