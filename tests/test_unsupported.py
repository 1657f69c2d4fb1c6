import json

import pytest

from towhom.core.errors import ChatFormatError
from towhom.readers import read

HANGOUTS = {"conversations": [{"conversation_id": {}, "participant_data": []}]}
INSTAGRAM = [{"participants": [], "conversation": [{"sender": "a", "created_at": "", "text": ""}]}]
PACKAGE = [{"ID": 1, "Timestamp": "2024-05-14 09:00:00", "Contents": "hi", "Attachments": ""}]


@pytest.mark.parametrize(
    ("content", "words"),
    [
        ("<!DOCTYPE html><style>.chatlog {}</style>", "DiscordChatExporter's HTML.*JSON"),
        ('<html><div class="pam _a6-g">', "Messenger or Instagram.*JSON"),
        ('<!DOCTYPE html><div class="mx_EventTile">', "Element's HTML.*JSON"),
        (json.dumps(HANGOUTS), "Hangouts.*Google Chat"),
        (json.dumps(INSTAGRAM), "Instagram's older JSON.*again"),
        (json.dumps(PACKAGE), "data package.*DiscordChatExporter"),
        (json.dumps({"conversations": [{"MessageList": []}]}), "Skype.*table"),
    ],
    ids=range(7),
)
def test_a_known_export_is_named_with_a_way_out(save, tmp_path, content, words):
    for path in (save("export", content), tmp_path):
        with pytest.raises(ChatFormatError, match=words):
            list(read(path))


@pytest.mark.parametrize(
    "record",
    [
        {"sender_name": "Ana", "timestamp_ms": 1, "content": "hi"},
        {"type": "post", "user": "Ana", "message": "hi", "create_at": 1},
        {"name": "Ana", "text": "hi", "creator": "a", "created_date": "", "topic_id": "t"},
        {"From": "Ana", "Body": "hi", "CreatedDateTime": "2024-05-14", "ChatId": "c"},
        {"user": "Ana", "text": '<div class="page_wrap"><div class="history">'},
    ],
)
def test_a_plain_record_with_an_apps_keys_is_not_claimed(save, record):
    assert [message.speaker for message in read(save("chat.jsonl", [record]))] == ["Ana"]
