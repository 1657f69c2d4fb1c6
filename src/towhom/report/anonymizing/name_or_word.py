"""Tells a name from the ordinary word that it is spelled like: Will, `ubuntu`, `help`."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from enum import IntEnum
from functools import lru_cache

from towhom.loading import load_models
from towhom.names import cues
from towhom.names.spans import Span
from towhom.names.uses import After, Before, Use, after, before, judge
from towhom.report.anonymizing.name_forms import SAYS, TAKE_A_PERSON, Fit, Form, Hit
from towhom.script import fold, is_unspaced, tokens

_EVERYDAY_RARITY = 0.55
_ENOUGH_MESSAGES, _ENOUGH_SPEAKERS, _EVERYDAY_SHARE = 1000, 3, 1 / 2000
_DISTINCT_PART, _DISTINCT_PREFIX, _DISTINCT_NUMBER = 7, 4, 6
_CONTEXT = 40
_DETERMINERS = cues.word_set("a an the my your its any some another")
_FUNCTION_WORDS = cues.TAKE_OBJECT | cues.ASKS | cues.SUBJECTS | cues.CLOSERS | _DETERMINERS
_NEVER_ALONE = _FUNCTION_WORDS | cues.HAILS | cues.INTERJECTIONS | cues.ROOM
_NEVER_ALONE |= cues.word_set("will may")


class Usage(IntEnum):
    """What a form is, apart from being someone's name."""

    NOTHING_ELSE = 0
    WORD = 1
    EVERYDAY = 2


@lru_cache(maxsize=1 << 16)
def usage_anywhere(word: str) -> Usage:
    """By the words that the default model has learned, which are mostly English."""
    if is_unspaced(word):
        is_short = len(word) == 1 or (len(word) == 2 and "ぁ" <= word[0] <= "ー")
        return Usage.EVERYDAY if is_short else Usage.NOTHING_ELSE
    if word in cues.ORDINARY or len(word) < 2 or (word.isdigit() and len(word) < _DISTINCT_NUMBER):
        return Usage.EVERYDAY
    *_, rarities = load_models("default").replies.vocabulary.encode([word])
    if not rarities or rarities[0] < _EVERYDAY_RARITY:
        return Usage.EVERYDAY
    return Usage.WORD if rarities[0] < 1 or len(word) < 3 else Usage.NOTHING_ELSE


@lru_cache(maxsize=1 << 16)
def is_everyday(word: str) -> bool:
    return usage_anywhere(word) is Usage.EVERYDAY


class Habits:
    """How one chat uses each form. Several people use a word while nobody of that name is near."""

    def __init__(self, messages: int) -> None:
        self._messages = messages
        self._far: Counter[Form] = Counter()
        self._near: Counter[Form] = Counter()
        self._calls: Counter[Form] = Counter()
        self._capitals: Counter[Form] = Counter()
        self._speakers: defaultdict[Form, set[str]] = defaultdict(set)
        self._usages: dict[Form, Usage] = {}

    def note(self, text: str, hits: Iterable[Hit], speaker: str, place: int) -> None:
        for start, end, form in hits:
            if form.fit > Fit.SHORT and is_everyday(form.key):
                continue
            if text[start - 1 : start] == "@" or (not start and text.startswith((":", ","), end)):
                self._calls[form] += 1
            elif form.near(place):
                self._near[form] += 1
            elif text[start].isupper() and text[start + 1 : end].islower():
                self._capitals[form] += 1
            else:
                self._far[form] += 1
                self._speakers[form].add(speaker)

    def usage(self, form: Form) -> Usage:
        if form not in self._usages:
            self._usages[form] = self._weigh(form)
        return self._usages[form]

    def is_proper_noun(self, form: Form) -> bool:
        """Its capital does not make it a person's name: Linux, Windows."""
        return 10 < self._capitals[form] < 3 * self._far[form]

    def _weigh(self, form: Form) -> Usage:
        usage, far, calls = usage_anywhere(form.key), self._far[form], self._calls[form]
        if usage is Usage.WORD and len(form.key) > 2 and calls > 1 + 2 * far:
            return Usage.NOTHING_ELSE
        is_shared = len(self._speakers[form]) >= _ENOUGH_SPEAKERS
        if self._messages < _ENOUGH_MESSAGES or not is_shared or far < self._capitals[form]:
            return usage
        if far <= (calls + self._near[form]) / 2:
            return usage
        is_everyday = far > max(20, self._messages * _EVERYDAY_SHARE)
        return max(usage, Usage.EVERYDAY if is_everyday else Usage.WORD)


class Occurrence:
    """A form in a text, with the signs that it is meant as a name."""

    def __init__(self, text: str, hit: Hit) -> None:
        start, end, self._form = hit
        self._written = text[start:end]
        self._left = fold(text[max(0, start - _CONTEXT) : start])
        self._right = fold(text[end : end + _CONTEXT])

    def is_name(self, usage: Usage, near: Fit | None, addressed: bool, proper_noun: bool) -> bool:
        """`near` is how well it fits someone who is near, whom the message may have `addressed`."""
        key = self._form.key
        fit = self._form.fit if near is None else near
        if self._left.endswith("@") and key not in cues.ROOM:
            return usage < Usage.EVERYDAY or not self._is_joined()
        if is_unspaced(key):
            return self._is_unspaced_name(fit)
        if usage is Usage.NOTHING_ELSE:
            if self._form.fit <= Fit.PART and len(key) >= _DISTINCT_PART:
                return True
            if near is not None and (fit <= Fit.PART or len(key) >= _DISTINCT_PREFIX):
                return True
        is_whole = near is not None and fit <= Fit.SHORT and len(key) > 2
        if is_whole and self._written.istitle() and not (proper_noun or key in _NEVER_ALONE):
            return True
        if fit <= Fit.PART and self._left.endswith(("/home/", "/users/", "\\users\\", "~")):
            return not proper_noun and not key.isdigit()
        if self._is_joined():
            return usage is Usage.WORD and is_whole
        if fit is Fit.PREFIX or (usage is Usage.EVERYDAY and fit is Fit.PART):
            is_word = usage is Usage.EVERYDAY and not (addressed and key not in cues.ORDINARY)
            return near is not None and not is_word and self._is_set_off()
        if usage is Usage.EVERYDAY:
            return self._is_everyday_name(fit, near is not None, addressed, proper_noun)
        if self._word_before() in _DETERMINERS and not self._is_capitalised():
            return False
        if near is not None and (len(key) > 2 or addressed or self._written.istitle()):
            return True
        if usage is Usage.NOTHING_ELSE and self._written.istitle():
            return True
        return (
            self._is_person() or (self._is_capitalised() and not proper_noun) or self._is_set_off()
        )

    def _is_everyday_name(self, fit: Fit, near: bool, addressed: bool, proper_noun: bool) -> bool:
        key = self._form.key
        opens = not self._left.strip()
        if opens and self._right.startswith(": ") and (near or key not in cues.ORDINARY):
            return fit is Fit.FULL or near
        is_filler = key in cues.HAILS or key in cues.INTERJECTIONS or key in cues.ROOM
        if is_filler or (not near and (proper_noun or not self._written.istitle())):
            return False
        if len(key) == 1 or key.isdigit():
            return addressed and self._is_set_off()
        if key in _FUNCTION_WORDS:
            return near and self._is_set_off()
        if self._written.istitle() and not proper_noun:
            if self._is_capitalised() or self._is_person():
                return True
            if near and opens and after(self._right, 0) is After.TELLS:
                return True
        if addressed and (self._use() is Use.CALL or self._word_before() in cues.HAILS):
            return True
        if addressed and opens and key not in cues.ORDINARY:
            return True
        return near and (self._is_set_off() or self._is_person())

    def _is_unspaced_name(self, fit: Fit) -> bool:
        if self._right.startswith(cues.HONORIFICS):
            return True
        if fit is Fit.PREFIX:
            return self._is_set_off()
        if len(self._form.key) == 1:
            return fit is Fit.FULL and self._use() is Use.CALL
        is_inside = "ぁ" <= self._left[-1:] <= "ー" or "ぁ" <= self._right[:1] <= "ー"
        return not is_inside or (not self._left[-1:].isalnum() and self._right[:1] in cues.TELLS)

    def _use(self) -> Use:
        start, key = len(self._left), self._form.key
        span = Span(start, start + len(key), [], key, at=False, whole=True)
        return judge(self._left + key + self._right, [span])[0]

    def _is_set_off(self) -> bool:
        """As in "ana: look", "thanks ana!" and "is it done, ana?"."""
        left, right = before(self._left, len(self._left)), after(self._right, 0)
        if left is Before.NOTHING:
            return self._right.lstrip(" _").startswith((":", ",", "、"))
        if left is Before.HAIL:
            return right <= After.PUNCTUATION
        return self._left.endswith(", ") and right is After.NOTHING and "?" in self._right

    def _is_person(self) -> bool:
        following = tokens(self._right)[:1]
        if (word := self._word_before()) in TAKE_A_PERSON or not SAYS.isdisjoint(following):
            return word not in _DETERMINERS
        return self._right.startswith("'s") and self._written.istitle()

    def _is_capitalised(self) -> bool:
        """In mid-sentence, where a word would not be."""
        left = self._left.rstrip(" ")
        in_sentence = left != self._left and (left[-1:].isalpha() or left.endswith(","))
        return self._written.istitle() and in_sentence

    def _is_joined(self) -> bool:
        """Part of a longer word, a path or a number."""
        left, right = self._left[-2:], self._right[:2]
        if left[-1:].isdigit() or right[:1].isdigit() or left.endswith(("/", "#")):
            return True
        is_led = left[:1].isalnum() and left[1:] in ("-", ".", "_", "'")
        return is_led or (right[1:].isalnum() and right[0] in "-._/'" and right != "'s")

    def _word_before(self) -> str:
        return "".join(self._left.split()[-1:]).rstrip(".")
