"""Name a known export that is not read, and say how to get one that is."""

import re
from collections.abc import Iterator

from towhom.readers.files.source import Record, Source, WrongExport

_START = re.compile(r"\s*(?:<!--.*?-->\s*)?<(?:!doctype html|html[\s>])", re.IGNORECASE | re.DOTALL)
_META = "In Accounts Center, download your information again, and choose the format JSON."
_TABLE = "Save its messages as a table with the columns speaker, text and time."
_PAGES = {  # by a pattern in the page
    r'class="page_wrap"': (
        "a page of Telegram's HTML export that has no messages",
        "Name the export's folder, or a messages.html.",
    ),
    r"chatlog": ("DiscordChatExporter's HTML", "Export again, and choose the format JSON."),
    r"\bmx_": ("Element's HTML", "In 'Export chat', choose the format JSON."),
    r"_a6-[ghp]|uiBoxWhite|_2lek|_3-95": ("the HTML of Messenger or Instagram", _META),
    r'class="message_header"': ("the HTML of Messenger", _META),
}
_JSON = {  # by keys that the file has
    ("conversations", "conversation_id", "participant_data"): (
        "Google Hangouts' JSON",
        "In Google Takeout, choose Google Chat, which holds the same chats.",
    ),
    ("conversations", "MessageList"): ("an export of Skype or of Teams for home", _TABLE),
    ("participants", "conversation", "sender", "created_at"): ("Instagram's older JSON", _META),
    ("ID", "Timestamp", "Contents", "Attachments"): (
        "Discord's data package, which has only your own messages",
        "Export the channel with DiscordChatExporter, and choose the format JSON.",
    ),
}


def recognise(source: Source) -> float:
    return 3 if _known(source) else 0


def read(source: Source) -> Iterator[Record]:
    found, way_out = _known(source) or ("another file", "")
    raise WrongExport(f"{source.name}: expected a chat that can be read, found {found}. {way_out}")


def _known(source: Source) -> tuple[str, str] | None:
    """Return what the file is, and what to do."""
    if _START.match(source.head):
        pages = (page for sign, page in _PAGES.items() if re.search(sign, source.head))
        return next(pages, ("an HTML page", "Export the chat again, and choose the format JSON."))
    if source.reading.columns or source.has_any_key("speaker", "Author"):
        return None
    return next((export for keys, export in _JSON.items() if source.has_keys(*keys)), None)
