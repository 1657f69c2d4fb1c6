"""Read the names of the months, as logs abbreviate them in the common languages."""

import re

_STARTS = (
    "jan jän ene gen sty led tammi oca янв січ",
    "feb fév fev lut úno helmi şub фев лют",
    "mar mär mrz mrt maa már bře мар бер",
    "apr avr abr ápr kwi dub huhti nis апр кві",
    "may mai mag mei maj máj kvě touko мая май тра",
    "jun juin giu jún cze čen kesä haz июн чер",
    "jul juil lug júl lip čec heinä tem июл лип",
    "aug aoû aou ago sie srp elo ağu авг сер",
    "sep set sze wrz zář syys eyl сен вер",
    "oct okt ott out paź říj loka eki окт жов",
    "nov lis marras kas ноя лис",
    "dec déc dez dic des gru pro joulu ara дек гру",
)  # fmt: skip
_MONTHS = {start: n for n, starts in enumerate(_STARTS, 1) for start in starts.split()}


def month_of(word: str) -> int | None:
    if numbered := re.fullmatch(r"(\d\d?)[月월]", word):
        return int(numbered[1])
    starts = (word[:length].lower() for length in (6, 5, 4, 3))
    return next((_MONTHS[start] for start in starts if start in _MONTHS), None)
