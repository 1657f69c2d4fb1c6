"""Read the text of a Zulip message, in HTML or Markdown, without what quoting adds."""

import re
from dataclasses import dataclass, field
from itertools import pairwise

from towhom.readers.html import Element, parse_html, plain_text

_EVERYONE = frozenset({"all", "everyone", "stream", "channel", "topic"})
_MORE_WORDS = 3  # beside a header's mention and link: its colon, and what a translation adds
_NEAR = re.compile(r"/near/(\d+)")
_FENCE = re.compile(r"(`{3,}+|~{3,}+) *+(\w*)")
_INLINE = re.compile(
    r"""(?P<code>`[^`]++`)
      | (?<![^\s'"({\[/<])@(?P<silent>_?)
        (?:\*\*(?P<person>[^*]{1,200}+)\*\*|\*(?P<group>[^*]{1,200}+)\*)
      | \#\*\*(?P<stream>[^*]{1,200}+)\*\*
      | !?\[(?P<label>[^\[\]]++)\]\((?P<address>[^\s()]++)\)""",
    re.VERBOSE,
)


@dataclass
class Body:
    text: str = ""
    parent: str | None = None
    """The id of the first message that it quotes."""
    people: list[tuple[str, str]] = field(default_factory=list)
    """The people whom it mentions, each with an id, which may be empty, and a name."""
    everyone: bool = False

    def mention(self, user: str, name: str, is_silent: bool) -> str:
        if is_silent:
            return name
        if user == "*":
            self.everyone = True
        else:
            self.people.append((user, name))
        return f"@{name}"


def from_html(markup: str) -> Body:
    body, root = Body(), parse_html(markup)
    blocks = [child for child in root.children if isinstance(child, Element)]
    for header, quote in pairwise(blocks):
        if header.tag == "p" and quote.tag == "blockquote" and (parent := _cut_header(header)):
            body.parent = body.parent or parent
            quote.children.clear()

    def replace(element: Element) -> str | None:
        if element.has_class("user-mention", "topic-mention"):
            user = "*" if element.has_class("topic-mention") else element.get("data-user-id")
            name = plain_text(element).removeprefix("@")
            return body.mention(user, name, element.quoted or element.has_class("silent"))
        if element.has_class("message_embed", "katex-html", "inline-preview-twitter"):
            return ""
        if element.has_class("katex-mathml"):
            return "".join(plain_text(part) for part in element.walk() if part.tag == "annotation")
        return element.get("alt") if element.tag == "img" and element.has_class("emoji") else None

    body.text = plain_text(root, replace)
    return body


def _cut_header(paragraph: Element) -> str | None:
    """Remove a last line like `Name said:`, in any language, and return the quoted id."""
    children = paragraph.children
    parts = [(n, child) for n, child in enumerate(children) if isinstance(child, Element)]
    start = max((n for n, part in parts if part.tag == "br"), default=0)
    line = [part for n, part in parts if n >= start]
    more = [word for child in children[start:] if isinstance(child, str) for word in child.split()]
    is_header = _leads_in(plain_text(paragraph)) and len(more) <= _MORE_WORDS
    if is_header and any(part.has_class("user-mention") for part in line):
        for part in line:
            if near := _NEAR.search(part.get("href")):
                del children[start:]
                return near[1]
    return None


def _leads_in(line: str) -> bool:
    return line.rstrip().endswith((":", "："))


def from_markdown(markdown: str) -> Body:
    body = Body()
    lines: list[str] = []
    fence = block = previous = ""
    is_reply = False
    people_before = 0  # how many were mentioned before the previous line
    for line in markdown.replace("\r\n", "\n").split("\n"):
        if fence:
            if line.startswith(fence) and not line.rstrip().strip(fence[0]):
                fence = ""
            elif block == "quote" and not is_reply:
                lines.append(f"> {_inline(line, body, True)}")
            elif not is_reply:
                lines.append(_inline(line, body, False) if block == "spoiler" else line)
        elif (opening := _FENCE.match(line)) and opening[1] not in line[opening.end() :]:
            fence, block = opening[1], opening[2].lower()
            parent = _quoted_id(previous) if block == "quote" else None
            if is_reply := parent is not None:
                body.parent = body.parent or parent
                del lines[-1], body.people[people_before:]
            previous = ""
        elif line.strip():
            previous, people_before = line, len(body.people)
            lines.append(_inline(line, body, line.lstrip().startswith(">")))
    body.text = "\n".join(lines).strip()
    return body


def _quoted_id(line: str) -> str | None:
    if _leads_in(line) and len(_INLINE.sub("", line).split()) <= _MORE_WORDS:
        marks = list(_INLINE.finditer(line))
        for mark in marks if any(mark["person"] for mark in marks) else ():
            if near := _NEAR.search(mark["address"] or ""):
                return near[1]
    return None


def _inline(line: str, body: Body, is_quoted: bool) -> str:
    def replace(mark: re.Match[str]) -> str:
        is_silent = is_quoted or bool(mark["silent"])
        if person := mark["person"]:
            name, _, user = person.rpartition("|")
            if "|" not in person or not user.isdecimal():
                name, user = person, "*" if person in _EVERYONE else ""
            return body.mention(user, name or user, is_silent)
        if mark["group"]:
            return mark["group"] if is_silent else f"@{mark['group']}"
        return f"#{mark['stream']}" if mark["stream"] else mark["label"] or mark["code"]

    return _INLINE.sub(replace, line)
