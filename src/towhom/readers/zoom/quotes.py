"""Read replies and reactions, which quote a message's start in the sender's language."""

import re
from typing import Literal, NamedTuple

_FRAME = re.compile(
    r'(?P<before>[^"“„«「\n]{0,50})["“„«「]'
    r'(?:(?P<cut>.{1,40}?)(?:\.\.\.|…)\s?["”“»」]|(?P<whole>.{0,60}?)["”“»」](?![!-~]*["”]))',
    re.DOTALL,
)
_EMOJI = re.compile(
    "(?:[#*0-9]\ufe0f?\u20e3|[©®‼⁉™ℹ\u2190-\u2bff〰〽㊗㊙\U0001f000-\U0001faff])"
    "[\u200d\ufe0f\u2190-\u2bff\U0001f000-\U0001faff\U000e0020-\U000e007f]*|:[\\w+-]{1,40}:"
)
_REPLYING = re.compile(
    r"(?:Replying to|Antwort(?:en|et)? a(?:uf|n)|(?:En réponse|Réponse|Répond(?:re)?) à"
    r"|Respondi?endo a|(?:En r|R)espuesta a|(?:In risposta|Risposta|Rispondendo) a"
    r"|Antwoord(?:en)? op|Odpowiedź na|Ответ на|回复|回覆|正在回[复覆]) ?"
)
_REPLYING_AFTER = re.compile(
    r" ?(?:[にへ]の?返信\w{0,8}|에 (?:대한 )?(?:회신|답장)[\w ]{0,6})$", re.M
)
# These two match the words that are left without the quotation and the emoji.
_REACTED = re.compile(
    r"Reacted to with|(?:Hat|Reag)[\w ]*(?:mit|reagiert)|(?:A réagi|Réaction) à avec"
    r"|(?:Se ha reaccionado|Ha reaccionado|Reaccionó|Ha reagito|Reagiu) a co[nm]"
    r"|(?:Heeft|Gereageerd|Reageerde)[\w ]* met(?: gereageerd)?|Отреагировал.*"
    r"|.{0,8}(?:リアクションしました|反応しました|做出了?[反回][应應]|반응(?:함|했습니다))[。.]?"
)
_REMOVED = re.compile(
    r"Removed an? (?:reaction )?from|.*\bReaktion\b.* entfernt"
    r"|(?:A supprimé|A retiré|Se ha eliminado|Eliminó|Removeu|Ha rimosso) .*\br[eé]a[cçz].*"
    r"|.{0,8}(?:リアクション|反応|반응).{0,3}(?:削除|삭제|제거).{0,5}|.{0,3}[删移]除.{0,9}[反回][应應]"
)
_MAX_AFTER = 50


class Quote(NamedTuple):
    kind: Literal["reply", "reaction", "removal"]
    start: str
    is_cut: bool
    rest: str
    """A reply's own text, or the emoji."""

    def fits(self, start: str) -> bool:
        return start.startswith(self.start) if self.is_cut else start == self.start


def start_of(text: str) -> str:
    """Return as much of a text as Zoom may quote, without spaces and halves of an emoji."""
    return "".join(text[:200].replace("\ufffd", "").split())[:61]


def quote_in(text: str) -> Quote | None:
    if not (frame := _FRAME.match(text)):
        return None
    quoted = start_of(frame["cut"] or frame["whole"]), bool(frame["cut"])
    before, after = frame["before"], text[frame.end() :]
    if _REPLYING.fullmatch(before):
        return Quote("reply", *quoted, after.removeprefix(":").strip())
    if not before and (verb := _REPLYING_AFTER.match(after)):
        return Quote("reply", *quoted, after[verb.end() :].strip())
    around = f"{before} {after}"
    if len(after) > _MAX_AFTER or "\n" in after or not (emoji := _EMOJI.search(around)):
        return None
    words = " ".join(around.replace(emoji[0], " ").split())
    if _REMOVED.fullmatch(words):
        return Quote("removal", *quoted, emoji[0])
    return Quote("reaction", *quoted, emoji[0]) if _REACTED.fullmatch(words) else None


def listed_reactions(line: str) -> tuple[str, int] | None:
    """Return the emoji and count of a line like `Ana, Bo:👍`, which follows a message."""
    names, _, emoji = line.rpartition(":")
    return (emoji, names.count(", ") + 1) if names and _EMOJI.fullmatch(emoji) else None
