"""Recognise what WhatsApp itself writes in each language: placeholders and file names."""

import re
from pathlib import PurePosixPath

from towhom.readers.whatsapp.stamps import UNMARKED

_KINDS = {
    "sticker": r"sticker|autocollant|figurinha|стикер|\.webp$",
    "photo": r"image|imagen|imagem|immagine|bild|afbeelding|photo|foto|изображение|\.(jpe?g|png)$",
    "video": r"v[ií]d[eé]o|видео|\bgif\b|\.(mp4|mov)$",
    "audio": r"[aá]udio|аудио|\.(opus|m4a|mp3|ogg)$",
}
_FILE = r"[^<>\n]{1,200}\.\w{2,5}"
_IOS_FILE = re.compile(rf"\u200e?<[^<>:\n]{{2,30}}: ?\u200e?(\d{{8}}-{_FILE})>")
_ANDROID_FILE = re.compile(
    rf"((?:IMG|VID|PTT|AUD|STK|DOC)-\d{{8}}-WA\d+\.\w{{0,5}}) \([^()\n]{{2,40}}\)|({_FILE}) "
    r"\((?:file attached|Datei angehängt|archivo adjunto|fichier joint|arquivo anexado)\)"
)
_MEDIA = re.compile(
    r"<(?=[^<>]{4,50}>$).*(?:m[eéií]di[aeo].* |multimedia|медиа|файл|medya|媒体|媒體"
    r"|影音|メディア|미디어|الوسائط|המדיה|मीडिया|pominięto|video note).*",
    re.IGNORECASE,
)
_OMITTED = re.compile(
    r"[^\n]{1,30} (?:omitted|weggelassen|omitid[oa]|absente?|omise?|ocultad[oa]|omess[oa]"
    r"|weggelaten|отсутствует)"
)
_SHARED = re.compile(
    r"(?:POLL|UMFRAGE|ENCUESTA|SONDAGE|ENQUETE|EVENT):|[Ll]ive location|Live-Standort"
    r"|[^:\n]{2,20}: https://maps\.|(?s:.{1,500})[:\n] ?https?://[^\s\"“”«»]+$"
)
_NOTICE = re.compile(
    r"Missed (?:group )?(?:voice|video) call|Verpasster (?:Sprach|Video)anruf"
    r"|(?:Llamada|Videollamada) perdida|Appel (?:vocal|vidéo) manqué|Chamada de v\w+ perdida"
    r"|Waiting for this message(?:\. This may take a while\.)?"
    r"|Messages and calls are end-to-end encrypted\. (?:No one|Only people) .{1,200}"
)
_EDITED = re.compile(
    r"\u200e<[^<>:\n]{4,50}>$|<(?:This message was edited|Diese Nachricht wurde bearbeitet"
    r"|Se editó este mensaje|Ce message a été modifié|Mensagem editada)\.?>$"
)
_DELETED = frozenset(
    (
        *("This message was deleted", "You deleted this message"),
        *("Diese Nachricht wurde gelöscht", "Du hast diese Nachricht gelöscht"),
        *("Se eliminó este mensaje", "Eliminaste este mensaje"),
        *("Ce message a été supprimé", "Vous avez supprimé ce message"),
        *("Mensagem apagada", "Você apagou esta mensagem"),
        *("Questo messaggio è stato eliminato", "Hai eliminato questo messaggio"),
        *("Dit bericht is verwijderd", "Данное сообщение удалено", "这条消息已删除"),
    )
)
_TITLE = re.compile(
    r"(?:WhatsApp Chat -|WhatsApp[ -][Cc]hatt? (?:with|mit|met|med)|Chat (?:de )?WhatsApp "
    r"(?:con|dengan|cu)|(?:Discussion|Conversa d[oe]|Conversa no|Чат|Czat) WhatsApp "
    r"(?:avec|com|\u0441|z)) (.+?)(?: \(\d+\))?|(.+) ile WhatsApp Sohbeti"
    r"|与(.+)的 ?WhatsApp ?聊天"
)


def title_in(path: str) -> str | None:
    """Return the chat's title, from the name of the file or else of its zip or folder."""
    for part in PurePosixPath(path).parts[:-3:-1]:
        name = re.sub(r"(?i)\.(?:txt|zip)(?:\.gz)?$", "", part.translate(UNMARKED))
        if match := _TITLE.fullmatch(" ".join(name.split())):
            return match[1] or match[2] or match[3]
    return None


def is_deleted(text: str) -> bool:
    return len(text) < 60 and " ".join(text.translate(UNMARKED).split()).rstrip(".") in _DELETED


def is_notice(text: str) -> bool:
    """Return whether WhatsApp wrote this under a person's name."""
    return len(text) < 300 and bool(_NOTICE.fullmatch(text.translate(UNMARKED)))


def edit_note(text: str) -> re.Match[str] | None:
    found = _EDITED.search(text, max(len(text) - 60, 1))
    return found if found and not _IOS_FILE.search(found[0]) else None


def is_shared(text: str) -> bool:
    """Return whether this is a poll or a place, which iOS marks as it does an event."""
    return bool(_SHARED.match(text[:1000].translate(UNMARKED)))


def with_placeholders(text: str) -> str:
    """Put `[photo]` and the like for attachments, and drop the note of an edit."""
    text = _IOS_FILE.sub(lambda file: _placeholder(file[1]), text)
    if edited := edit_note(text):
        text = text[: edited.start()].rstrip()
    first, newline, caption = text.partition("\n")
    plain = first.translate(UNMARKED)
    if file := _ANDROID_FILE.fullmatch(plain):
        return _placeholder(file[1] or file[2]) + newline + caption
    if _MEDIA.match(plain):
        return "[media]" + newline + caption
    before, mark, last = text.rpartition("\u200e")
    return before + _placeholder(last) if mark and _OMITTED.fullmatch(last) else text


def _placeholder(name: str) -> str:
    kinds = (kind for kind, sign in _KINDS.items() if re.search(sign, name, re.IGNORECASE))
    return f"[{next(kinds, 'file')}]"
