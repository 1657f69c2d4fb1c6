"""Chats in plain text look alike, and no format may claim another's."""

import pytest

from towhom.readers.files.paths import Input
from towhom.readers.files.source import open_source
from towhom.readers.formats import FORMATS, recognised
from towhom.readers.reading import Reading


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("irc", "2024-03-14 17:05:09\tana\tbo:\thi\n2024-03-14 17:05:10\tbo\tFrom ana : hi\n"),
        ("irc", "17:05:09\tde\tbo: hi\n17:05:10\tbo\thi\n"),
        ("irc", "17:05:09 <ana> 明日 に 行く: はい\n"),
        ("irc", "[17:05:09] <ana> bo: hi\n"),
        ("irc", "--- Log opened Thu Mar 14 2024\n17:05\tana\thi\n"),
        ("whatsapp", "2024. 3. 14. 오후 5:05 - 아나 : 안녕\n"),
        ("whatsapp", "[2024-03-14 17:05:09] ana: hi\n"),
        ("whatsapp", "14/03/2024, 17:05 - Ana: see\n00:03:10\tBo:\thi\n"),
        ("whatsapp", "14/03/2024, 17:05 - Ana: see\nTue, 5/14/2024\n09:00\tBo\thi\n"),
        ("vtt", "WEBVTT\n\n00:00:03.120 --> 00:00:07.480\nFrom Ana to Everyone: hi\n"),
        ("tsv", "time\tspeaker\ttext\n00:03:10\tAna:\thi\n"),
        (
            "jsonl",
            '{"speaker":"a","text":"b","commenter":1,"message":1,"content_offset_seconds":1}',
        ),
        ("zoom", "Chat of the meeting\n00:03:10\tAna:\thi\n00:03:11\tBo:\thello\n"),
        (None, "Tue, 5/14/2024\nwent to the studio\n"),
    ],
)
def test_each_file_goes_to_its_own_format(save, name, text):
    with open_source(Input(save("a.txt", text)), Reading()) as source:
        assert recognised(source) is FORMATS.get(name)
