import html

import test_teams
from hypothesis import given, settings
from json_chats import TURNS, save
from test_teams import post

from towhom.readers import read
from towhom.readers.reading import Reading


def capitalised(value):
    if isinstance(value, dict):
        return {key[0].upper() + key[1:]: capitalised(item) for key, item in value.items()}
    return [*map(capitalised, value)] if isinstance(value, list) else value


def essence(path):
    return [(m.id, m.speaker, m.text, m.kind, m.bot, m.reply_to, m.mentions) for m in read(path)]


SAMPLE = capitalised(test_teams.SAMPLE["value"])


def test_it_reads_as_the_apis_pages_do(tmp_path):
    expected = essence(save(tmp_path / "a.json", test_teams.SAMPLE))
    assert essence(save(tmp_path / "b.json", SAMPLE)) == expected


def test_the_exports_lists_give_names_and_privacy(tmp_path, caplog):
    teams = [{"Name": "Studio", "Privacy": "Public", "GroupsId": "a"}]
    save(tmp_path / "teams/teamsList.json", [*teams, {"Privacy": "Private", "GroupsId": "b"}])
    save(tmp_path / "users/usersList.json", [{"Id": "u9", "DisplayName": "Listed"}])
    save(tmp_path / "users/u1/meetings_u1.json", [{"Id": "1", "Body": "agenda"}])
    for user in ("u1", "u2"):
        save(tmp_path / f"users/{user}/messages_{user}.json", capitalised([post(1, "direct")]))
    nameless = {"from": {"user": {"id": "u9", "displayName": None}}}
    for team, kinds in (("a", ["standard", "private"]), ("b", ["standard"])):
        channels = [{"Id": team + k, "DisplayName": k, "MembershipType": k} for k in kinds]
        posts = [post(1, "hi", channelIdentity={"channelId": team + k}, **nameless) for k in kinds]
        save(tmp_path / f"teams/{team}/channels_{team}.json", channels)
        save(tmp_path / f"teams/{team}/messages_{team}.json", capitalised(posts))
    assert len(list(read(tmp_path))) == 4 and not caplog.text
    public = read(tmp_path, Reading(private=False))
    assert [(m.channel, m.speaker) for m in public] == [("Studio/standard", "Listed")]


@settings(max_examples=25)
@given(TURNS)
def test_random_chats(tmp_path_factory, turns):
    posts = [
        post(n, html.escape(text), user, replyToId="0" if in_thread else None)
        for n, (user, text, in_thread) in enumerate(turns, 1)
    ]
    found = read(save(tmp_path_factory.getbasetemp() / "admin.json", capitalised(posts[::-1])))
    assert [(int(m.speaker[-1]), m.text, bool(m.thread_root)) for m in found] == turns
