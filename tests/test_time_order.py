"""Tables in another order than that of time, and dates and zones that could be misread."""

import csv
import io
from datetime import UTC, datetime, timedelta
from random import Random

import pytest
from chats import assert_same, busy_chat, said

import towhom
from towhom import ChatFormatError, analyze
from towhom.readers import read
from towhom.readers.reading import Reading
from towhom.readers.records.time_order import LOOK_AHEAD

ORDERS = {
    "newest first": lambda chat: chat[::-1],
    "by speaker": lambda chat: sorted(chat, key=lambda message: message["speaker"]),
    "shuffled": lambda chat: Random(1).sample(chat, len(chat)),
    "pages swapped": lambda chat: chat[-20:] + chat[:-20],
}


def as_table(chat):
    text = io.StringIO()
    writer = csv.DictWriter(text, chat[0])
    writer.writeheader()
    writer.writerows(chat)
    return text.getvalue()


def at(*times, speakers="abcdefgh"):
    return [
        {"speaker": speaker, "text": str(n), "time": time}
        for n, (speaker, time) in enumerate(zip(speakers, times, strict=False))
    ]


def texts(source, **options):
    return "".join(row.text for row in analyze(source, **options))


@pytest.mark.parametrize("order", ORDERS)
@pytest.mark.parametrize("length", [40, LOOK_AHEAD + 100])
def test_a_file_comes_out_in_order_of_time_and_a_list_in_its_own(save, order, length):
    chat = busy_chat(length)
    expected, given = analyze(chat), ORDERS[order](chat)
    assert_same(analyze(save("chat.csv", as_table(given))), expected)
    by_id = {row.id: row for row in expected}
    in_own_order = [by_id[message["id"]] for message in given]
    assert_same(analyze(given), in_own_order)
    assert_same(towhom.iter_analyze(iter(given)), in_own_order)
    assert analyze(given).threads == expected.threads
    assert towhom.chunks(analyze(given)) == towhom.chunks(given) == towhom.chunks(chat)


def test_a_folder_of_results_is_analysed_in_order_of_time(tmp_path):
    pa, pq = pytest.importorskip("pyarrow"), pytest.importorskip("pyarrow.parquet")
    chat = busy_chat(60)
    pq.write_table(pa.Table.from_pylist(chat[::-1]), tmp_path / "chat.parquet")
    (part,) = towhom.analyze_folder(tmp_path / "chat.parquet", tmp_path / "out")
    assert_same(pq.read_table(part).to_pylist(), analyze(chat)[::-1])


def test_default_ids_are_places_in_the_file_and_ties_are_reversed_too(save):
    chat = at("2024-03-14 10:05", "2024-03-14 10:00", "2024-03-14 10:00")
    assert [row.id for row in analyze(save("chat.jsonl", chat))] == ["2", "1", "0"]


def test_a_short_table_by_speaker_is_sorted(save):
    chat = at("2024-03-14 10:00:00", "2024-03-14 10:00:30", "2024-03-14 10:00:10", speakers="aab")
    assert texts(save("chat.jsonl", chat)) == "021"


@pytest.mark.parametrize(
    "clocks",
    [
        "10:00:00 10:00:20 10:00:15 10:00:40 10:00:35 10:01:00",  # two clocks
        "10:00 10:10 10:20 08:00 10:30 10:40",  # one wrong time
        "10:00 10:10 08:00 08:05 10:30 10:40",  # two that came late
        "10:00 10:10 23:00 10:20 10:30 10:40",
        "02:30 02:40 02:50 02:05 02:15 03:10",  # the end of summer time
    ],
)
def test_small_disorder_keeps_the_order_of_the_file(save, clocks):
    chat = at(*(f"2024-10-27 {clock}" for clock in clocks.split()))
    assert texts(save("chat.jsonl", chat)) == "012345"


def test_a_stream_that_goes_back_too_late_to_sort_is_refused():
    chat = said(*[("Ana", "hi")] * (LOOK_AHEAD + 60))
    with pytest.raises(ChatFormatError, match="Sort the rows by time"):
        list(towhom.iter_analyze(iter(chat[30:] + chat[:30])))


@pytest.mark.parametrize("step", [1, -1])
def test_the_hour_that_comes_twice_is_told_from_the_rows_around_it(save, step):
    clocks = ["01:30", "01:50", "02:20", "02:50", "02:10", "02:55", "03:10", "03:30"]
    chat = at(*(f"2024-10-27 {clock}" for clock in clocks))
    rows = analyze(save("chat.jsonl", chat[::step]), timezone="Europe/Berlin")
    assert "".join(row.text for row in rows) == "01234567"
    assert rows[4].time == datetime(2024, 10, 27, 1, 10, tzinfo=UTC)


def test_times_with_and_without_a_zone_need_one(caplog):
    chat = at("2024-03-14T10:00+01:00", "2024-03-14T10:01")
    with pytest.raises(ChatFormatError, match="--timezone"):
        analyze(chat)
    first, second = analyze(chat, timezone="Europe/Berlin")
    assert second.time - first.time == timedelta(minutes=1)
    assert texts(at("2024-03-14T10:00Z", "2024-03-14T10:01")) == "01"
    assert "--timezone" in caplog.text


@pytest.mark.parametrize(
    ("dates", "order"),
    [
        ("24-03-14 24-03-15", None),
        ("24/03/14 24/03/15", None),
        ("14-03-24 15-03-24", None),
        ("14/03/24 14/03/24", None),
        ("14.03.24 14.03.24", None),
        ("24-03-14 24-03-14", "ymd"),
        ("14-03-24 14-03-24", "dmy"),
    ],
)
def test_a_short_year_is_found_at_either_end(dates, order):
    first, _ = read(at(*(f"{day} 10:00" for day in dates.split())), Reading(date_order=order))
    assert first.time == datetime(2024, 3, 14, 10)


@pytest.mark.parametrize(
    ("dates", "speakers", "options"),
    [
        ("24-03-14 24-03-14", "ab", "dmy or --date-order ymd"),
        ("03/04/2024 06/03/2024 09/02/2024", "abc", "dmy or --date-order mdy"),
        ("01/02/2024 02/06/2024 03/04/2024", "aab", "dmy or --date-order mdy"),
    ],
)
def test_dates_that_fit_two_ways_need_their_order(dates, speakers, options):
    with pytest.raises(ChatFormatError, match=options):
        analyze(at(*dates.split(), speakers=speakers))


def test_the_hours_of_a_day_show_which_way_a_table_runs():
    first, *_ = read(at("09/02/2024 10:00", "09/02/2024 10:05", "03/04/2024 09:00"))
    assert first.time == datetime(2024, 2, 9, 10)
