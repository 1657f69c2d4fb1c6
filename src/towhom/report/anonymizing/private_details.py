"""Finds what tells who someone is without being a known name: addresses, numbers and handles."""

import re
from collections.abc import Iterator

from towhom.script import LETTER, UNSPACED

_MAIL = re.compile(
    rf"(?<![.+%=~-])(?<!{LETTER})(?:{LETTER}|[.+%=~-])++@(?!\dx\.)"
    rf"(?:(?:{LETTER}|-)++\.)+(?!\d){LETTER}{{2,}}"
)
_MASK = re.compile(r" ?[\[(][^\s\[\]()@]*+@[^\s\[\]()]*+[\])](?: (?= ))?|(?<!\S)[^\s@]++@\S+")
_NUMBER = re.compile(
    r"(?:\(?[+＋]|(?<![\dA-Za-z#$€£])(?<!\d[.,-])\(?)"
    r"\d(?:[ ()./\u00a0\u202f\u2010-\u2013－-]{0,3}\d){6,40}+(?![A-Za-z]|:\d)"
)
_PHONE = re.compile(
    r"""\(?[+＋].{7,}                      # international
    | \(?[0０]\d?[1-9１-９].{6,}            # with a trunk prefix
    | (?:1\D)?\(?\d{3}\D{1,2}\d{3,4}\D\d{3,4} | \d{3}-\d{4} | \d{4,5}[ -]\d{4,6} | \d{9,13}
    | .*\d{3}\D{1,2}\d{3}-\d{4}(?!\d).*    # beside another number
    """,
    re.VERBOSE,
)
_OTHER_NUMBER = re.compile(
    r"""(?:\d\d?[./-]){2}(?:19|20)\d\d(?:\ \d\d?)? | .*\d\d/\d\d/\d\d.*   # a date
    | (?:19|20)\d\d[ -](?:19|20)\d\d | 1\d{9}                         # years, seconds from 1970
    | \(?(?:\d{1,3}\.){3}\d{1,3}(?:/\d+)? | [+(]*\d+\.\d+ | [1-9]\d*00000
    """,
    re.VERBOSE,
)
_DIGIT_GROUPS = re.compile(r"\d{3}|\d\d\D\d\d\D\d\d")
HANDLE = re.compile(
    rf"(?<!{LETTER})[@＠]!?((?!\d){LETTER}+(?:[.-]{LETTER}+)*+|{UNSPACED}{{1,8}})"
    rf"(?![/(]|{LETTER})(?:[:@][\w-]+(?:\.[\w-]+)+)?"
)
"""`@ana`, `@ana:example.org` and `@ana@example.org`, but not `@scope/package` or `@decorate()`."""
NEW_NICK = re.compile(r"\bnow known as (\S{1,100})")
_LISTED = re.compile(r"\b(?:added|removed|invited|kicked|banned) ([^\n]{1,2000})")
_PROPER_NAME = re.compile(r"[^\W\d_a-z][\w'’-]+(?: [^\W\d_a-z][\w'’-]+){0,3}")
_SUBSCRIBER_DIGITS = 9


def mail_addresses(text: str) -> Iterator[re.Match[str]]:
    return _MAIL.finditer(text) if "@" in text else iter(())


def host_masks(event: str) -> Iterator[re.Match[str]]:
    return _MASK.finditer(event) if "@" in event else iter(())


def long_numbers(text: str) -> Iterator[re.Match[str]]:
    return _NUMBER.finditer(text) if _DIGIT_GROUPS.search(text) else iter(())


def is_phone(number: str) -> bool:
    return bool(_PHONE.fullmatch(number)) and not _OTHER_NUMBER.fullmatch(number)


def subscriber(number: str) -> str:
    """The digits that are the same with a country code and without."""
    return "".join(str(int(digit)) for digit in number if digit.isdecimal())[-_SUBSCRIBER_DIGITS:]


def named_in_event(text: str) -> list[str]:
    """People whom an event brings in, and who may never speak."""
    listed = _LISTED.search(text)
    return NEW_NICK.findall(text) + (_PROPER_NAME.findall(listed[1]) if listed else [])
