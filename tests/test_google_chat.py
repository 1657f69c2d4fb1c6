import pytest
from hypothesis import given, settings
from json_chats import TURNS, save

from towhom.core.errors import ChatFormatError
from towhom.readers import read
from towhom.readers.google_chat.dates import read_date
from towhom.readers.reading import Reading


def person(n):
    return {"name": f"Имя {n}", "email": f"u{n}@example.org", "user_type": "Human"}


def date(n):
    return f"Tuesday, May 14, 2024 at 9:{n:02}:00\u202fAM UTC"


def said(n, text, user=1, topic=None, space="AAA", **more):
    topic = f"m{topic or n}"
    ids = {"topic_id": topic, "message_id": f"{space}/{topic}/m{n}"}
    return {"creator": person(user), "created_date": date(n), "text": text} | ids | more


def quote(user, text):
    return {"quoted_message_metadata": {"creator": person(user), "text": text}}


EDITED = {"created_date": "", "updated_date": date(30)}
EDITED["previous_message_versions"] = [{"created_date": date(1), "text": "free"}]
SAMPLE = {
    "messages": [
        said(1, "free?", **EDITED),
        said(2, "free", 2, reactions=[{"emoji": {"unicode": "👍"}, "reactor_emails": ["a", "b"]}]),
        said(3, "yes", 2, **quote(1, "free")),
        said(4, "", topic=2, attached_files=[{"export_name": "File-a.json"}], **quote(9, "gone")),
        {"message_state": "DELETED", "topic_id": "m5", "message_id": "AAA/m5/m5"},
    ]
}


def test_edits_quotes_threads_and_reactions(tmp_path):
    found = list(read(save(tmp_path / "a.json", SAMPLE)))
    assert [(m.text, m.reply_to, m.thread_root) for m in found] == [
        ("free?", None, None),
        ("free", None, "m2"),
        ("yes", "m1", None),
        ("[file]", None, "m2"),
    ]
    assert found[1].extra == {"reactions": {"👍": 2}}


def test_a_takeout_has_names_private_chats_and_attachments(tmp_path, caplog):
    save(tmp_path / "Space AAA/messages.json", SAMPLE)
    save(tmp_path / "Space AAA/group_info.json", {"name": "Kiln", "members": [person(7)]})
    save(tmp_path / "Space AAA/File-a.json", [{"speaker": "Sent", "text": "file"}])
    save(tmp_path / "DM BBB/messages.json", {"messages": [said(1, "secret", space="BBB")]})
    save(tmp_path / "DM BBB/group_info.json", {"members": [person(1), person(2)]})
    assert {m.channel for m in read(tmp_path)} == {"Kiln", "Имя 1, Имя 2"}
    reading = Reading(private=False)
    assert {m.channel for m in read(tmp_path, reading)} == {"Kiln"}
    assert reading.provenance.people["u7@example.org"] == {"Имя 7"} and not caplog.text


def test_an_older_export_has_no_message_ids(tmp_path):
    posts = [said(n, "a", topic=topic, message_id="") for n, topic in enumerate((1, 2, 1))]
    found = read(save(tmp_path / "a.json", {"messages": posts}))
    assert [m.thread_root for m in found] == ["m1", None, "m1"]


@pytest.mark.parametrize(
    "written",
    [
        "Tuesday, May 14, 2024 at 9:05:07\u202fPM UTC",
        "Tuesday, 14 May 2024 at 21:05:07 UTC",
        "martes, 14 de mayo de 2024, 9:05:07 p. m. UTC",
        "Dienstag, 14. Mai 2024 um 21:05:07 UTC",
        "tiistai 14. toukokuuta 2024 klo 21.05.07 UTC",
        "вторник, 14 мая 2024\u202fг. в 21:05:07 UTC",
        "2024. május 14., kedd 21:05:07 UTC",
        "2024年5月14日火曜日 21時05分07秒 UTC",
        "2024년 5월 14일 화요일 오후 9시 5분 7초 UTC",
    ],
)
def test_dates_in_the_accounts_language(written):
    assert read_date(written) == "2024-05-14T21:05:07Z"


def test_an_unknown_date_says_how_to_export_again(tmp_path):
    post = said(1, "a", created_date="utorak, 11. lipnja 2024. u 21:05:07 UTC")
    with pytest.raises(ChatFormatError, match="language to English"):
        list(read(save(tmp_path / "a.json", {"messages": [post]})))


@settings(max_examples=25)
@given(TURNS)
def test_random_chats(tmp_path_factory, turns):
    posts = [
        said(n, text, user, **quote(5, "first") if is_reply else {})
        for n, (user, text, is_reply) in enumerate(turns, 1)
    ]
    path = tmp_path_factory.getbasetemp() / "google.json"
    _, *found = read(save(path, {"messages": [said(0, "first", 5), *posts]}))
    assert [(int(m.speaker[-1]), m.text, m.reply_to == "m0") for m in found] == turns
