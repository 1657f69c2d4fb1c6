"""Turn Slack's markup, blocks and attachments into plain text."""

import re
from typing import Any, Protocol

from towhom.readers.limits import MAX_NESTING
from towhom.readers.slack.workspace import Channel

_MARKUP = re.compile(
    r"<([@#!]|(?=[A-Za-z][\w+.-]{0,30}:))([^<>|]*+)(?:\|([^<>]*+))?>|&(?:lt|gt|amp);"
)
_EVERYONE = ("here", "channel", "everyone", "group")
_INLINE = ("rich_text_section", "rich_text_quote", "rich_text_preformatted")
_CONTENT = ("title", "text", "description", "fields", "elements", "rows")
_NOT_SHOWN = "This content can't be displayed."
_WORD = re.compile(r"\w+")
_TAGS = {
    "user": ("<@{}>", "user_id"),
    "channel": ("<#{}>", "channel_id"),
    "broadcast": ("<!{}>", "range"),
    "usergroup": ("<!subteam^{}>", "usergroup_id"),
    "emoji": (":{}:", "name"),
    "link": ("{}", "url"),
}


class Names(Protocol):
    """An export's `Workspace`, or what a running bot knows of its own."""

    def name_of(self, user_id: str) -> str | None: ...

    def find_channel(self, key: str) -> Channel | None: ...


def plain_text(markup: str, workspace: Names) -> tuple[str, list[str]]:
    """Return the text, and whom it mentions. One pass, so that nothing is decoded twice."""
    mentions: dict[str, None] = {}

    def replace(match: re.Match[str]) -> str:
        sign, target, label = match.groups("")
        if match[0][0] == "&":
            return unescape(match[0])
        label = unescape(label)
        if sign == "@":
            mentions[target] = None
            return f"@{workspace.name_of(target) or label.removeprefix('@') or target}"
        if sign == "#":
            listed = workspace.find_channel(target)
            return f"#{label or (listed and listed.name) or target}"
        if sign == "!" and target in _EVERYONE:
            mentions["here"] = None
            return f"@{target}"
        return label or (f"@{target.rpartition('^')[2]}" if sign else unescape(target))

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
    return block_markup([node.get(key) for key in _CONTENT], depth + 1)


def with_blocks(markup: str, blocks: object) -> str:
    """Join a message's text to its blocks. Rich text repeats it, and other blocks replace it."""
    listed = blocks if isinstance(blocks, list) else [blocks] if blocks else []
    if markup.strip() and all(isinstance(b, dict) and b.get("type") == "rich_text" for b in listed):
        return markup
    if not (shown := block_markup(listed)).strip():
        return markup
    adds_nothing = markup == _NOT_SHOWN or {*_WORD.findall(markup)} <= {*_WORD.findall(shown)}
    return shown if adds_nothing else f"{markup}\n{shown}"


def attachment_markup(attachment: dict[str, Any]) -> str:
    parts = [attachment.get(key) for key in ("pretext", "title", "text", "blocks")]
    fields = attachment.get("fields")
    for field in fields if isinstance(fields, list) else ():
        if isinstance(field, dict):
            parts.append(": ".join(str(field[key]) for key in ("title", "value") if field.get(key)))
    return block_markup(parts) or block_markup(attachment.get("fallback"))


def _escape(text: str) -> str:
    return text.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")


def unescape(text: str) -> str:
    return text.replace("&lt;", "<").replace("&gt;", ">").replace("&amp;", "&")
