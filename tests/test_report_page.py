"""The page, in a browser. Every test also fails if the page logs anything or makes a request."""

import json
import os
from collections import Counter
from pathlib import Path
from random import Random

import pytest
from browser import CHROMIUM, NEXT_FRAME, chromium, watched_page
from chats import busy_chat, said, untidy_chat

import towhom
from towhom.conversation import DOUBTFUL

COMMUNITY = Path(__file__).parents[1] / "examples/community.jsonl"
HOSTILE = (
    "</script><img src=x onerror=alert(1)><!--<script>$script${chat}{{7*7}}&amp;\"'\u202e\u2028!"
)
SEEN = """() => {
  const screen = document.getElementById("messages").getBoundingClientRect();
  return [...document.querySelectorAll(".row")].map((row) => [row, row.getBoundingClientRect()])
    .filter(([, box]) => box.bottom > screen.top && box.top < screen.bottom)
    .map(([row, box]) => [Number(row.dataset.n), box.top - screen.top, box.bottom - screen.bottom]);
}"""


@pytest.fixture(scope="module")
def browser():
    if not CHROMIUM:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("needs chromium on the PATH")
    with chromium() as browser:
        yield browser


@pytest.fixture
def page(browser):
    with watched_page(browser, height=1500) as page:
        page.set_default_timeout(20_000)
        yield page


@pytest.fixture
def show(page, tmp_path):
    def show(chat):
        towhom.write_report(chat, tmp_path / "report.html")
        page.goto((tmp_path / "report.html").as_uri())

    return show


@pytest.fixture(scope="module")
def community():
    return towhom.analyze(COMMUNITY, top=3)


def listed(page):
    return page.eval_on_selector_all(".row", "rows => rows.map(row => Number(row.dataset.n))")


def selected(page):
    return int(page.get_attribute("#messages", "aria-activedescendant").removeprefix("message-"))


def press(page, *keys):
    for key in keys:
        page.keyboard.press(key)


def bars(page, card):
    names, counts = (page.locator(f"#{card} .{c}").all_text_contents() for c in ("name", "count"))
    return [(name, int(count)) for name, count in zip(names, counts, strict=True)]


def labels(page, selector):
    return page.eval_on_selector_all(selector, "all => all.map(one => one.ariaLabel)")


def download(page, path):
    with page.expect_download() as started:
        page.click("#download")
    started.value.save_as(path)
    return [json.loads(line) for line in path.read_text("utf-8").splitlines()]


def test_the_overview_shows_the_figures_of_the_json(page, show, tmp_path):
    chat = [line | {"channel": name} for name in "ab" for line in untidy_chat(250, 1)]
    rng, minutes = Random(0), 0
    for line in chat:
        minutes += rng.choice([0, 0, 1, 3, 30, 400])
        line["time"] = line["time"] and 1710406800 + 60 * minutes
    analysis = towhom.analyze(chat)
    towhom.write_report(analysis, tmp_path / "report.json")
    figures = json.loads((tmp_path / "report.json").read_bytes())
    show(analysis)
    press(page, "o")

    for name in ("messages", "threads", "speakers", "questions", "unanswered"):
        assert page.inner_text(f"#total-{name} strong") == str(figures["totals"][name])
    waits = figures["first_reply"]
    assert [n for _, n in bars(page, "waits")] == [s["questions"] for s in waits["histogram"]]
    assert page.inner_text("#median-wait strong") == f"{waits['median_seconds'] / 60:.0f} min"
    assert f"up to {round(waits['p90_seconds'] / 3600)} h." in page.inner_text("#waits .note")
    answers = {person["name"]: person["answers"] for person in figures["people"]}
    assert dict(bars(page, "answers")).items() <= answers.items()
    assert [n for _, n in bars(page, "answers")] == [*answers.values()][:10]
    kinds = ["Stated reply", "Guess", "Doubtful", "Corrected"]
    assert dict(bars(page, "links")) == dict(zip(kinds, figures["links"].values(), strict=True))
    pairs = [
        f"{p['speaker_id']} to {p['addressee_id']}: {p['messages']}" for p in figures["who_to_whom"]
    ]
    cells = {label.rpartition(" ")[0] for label in labels(page, ".matrix button")}
    assert pairs[0] in cells and cells <= set(pairs)
    days = [label.split(": ")[1].split() for label in labels(page, ".plot button")]
    assert [(int(day[0]), int(day[3])) for day in days if day[3] != "0"] == [
        (day["threads"], day["messages"]) for day in figures["days"]
    ]

    page.select_option("#channel", label="b")
    assert page.inner_text("#total-questions strong") == str(figures["channels"][1]["questions"])


def test_a_click_shows_a_thread_alone_and_back_returns(page, show, community):
    show(community)
    kinds = Counter(
        "native"
        if row.reply_source == "native"
        else "doubtful"
        if row.reply_probability < DOUBTFUL
        else "sure"
        for row in community
        if row.reply_to
    )
    assert len(listed(page)) == len(community) and len(kinds) == 3
    assert {kind: page.locator(f".arcs .arc.{kind}").count() for kind in kinds} == kinds
    page.click("#message-3 .text")
    assert listed(page) == [n for n, row in enumerate(community) if row.thread == "1"]
    page.click("#back")
    assert len(listed(page)) == len(community) and selected(page) == 3


def test_filters_choose_messages_and_figures_lead_to_theirs(page, show, community):
    def places(test):
        return [n for n, row in enumerate(community) if test(row)]

    show(community)
    page.fill("#search", "RYE the")
    assert listed(page) == places(lambda row: "rye" in row.text and "the" in row.text.lower())
    assert "rye" in page.locator("mark").all_text_contents()
    page.fill("#search", "(.*")
    assert not listed(page) and "No message passes" in page.inner_text("#nothing")
    page.click("#clear")
    page.fill("#person", "lena")
    assert listed(page) == places(lambda row: "Lena" in (row.speaker, *row.addressees))
    page.click("#clear")
    page.fill("#since", "2024-03-15")
    page.fill("#until", "2024-03-15")
    assert listed(page) == places(lambda row: row.time.day == 15)
    page.click("#tab-overview")
    page.click("[aria-label^='Kenji to Lena']")
    assert listed(page) == places(lambda row: (row.speaker, row.addressees) == ("Kenji", ["Lena"]))
    press(page, "Escape")
    page.click("#clear")
    page.click("#total-unanswered")
    assert "gluten-free" in page.inner_text("#messages")
    assert "baguette" not in page.inner_text("#messages")


def test_the_keyboard_alone_reads_and_corrects(page, show, community):
    show(community)
    press(page, "j", "j", "ArrowLeft")
    assert selected(page) == 0
    press(page, "ArrowRight", "Enter", "End")
    assert selected(page) == listed(page)[-1] < 20
    press(page, "Escape", "End")
    assert selected(page) == len(community) - 1
    press(page, "c", "k", "k", "Enter")
    assert page.inner_text("#outcome") == "✓ Set: it answers Priya."
    press(page, "u")
    assert page.is_disabled("#download")
    press(page, "?")
    assert page.is_visible("#help")
    press(page, "Escape", "/", *"steam", "Enter", "j")
    assert page.input_value("#search") == "steam" and not page.is_visible("#help")
    press(page, "o", *["Tab"] * 5, "Enter")
    assert page.inner_text("#status").startswith("Unanswered")


def test_corrections_go_from_a_click_to_the_commands(
    page, show, community, tmp_path, towhom_command
):
    show(community)
    page.click("#tab-correct")
    first, second = sorted(range(len(community)), key=lambda n: community[n].reply_probability)[:2]
    assert listed(page) and page.get_attribute(".subject", "data-n") == str(first)
    assert page.locator(".choice").count() == 3
    page.click(f"#message-{first + 1} .text")
    assert "only answer an earlier" in page.inner_text("#outcome")
    page.click("#message-0 .text")
    assert page.locator(".arcs .arc.user").count() == 1
    page.click("#next")
    page.click("#mark-start")
    page.click("#message-1 .link")
    page.click("#confirm")
    page.click("#message-4 .link")
    page.click(".choice >> nth=1")
    page.click("#undo")

    page.reload()
    page.click("#tab-correct")
    rows = download(page, tmp_path / "corrections.jsonl")
    expected = {first: ("1", "user"), second: (None, "user"), 1: ("1", "user")}
    expected |= {
        n: (r.reply_to, "native") for n, r in enumerate(community) if r.reply_source == "native"
    }
    stated = {
        n: (r["reply_to"], r["reply_source"])
        for n, r in enumerate(rows)
        if r["reply_to"] or r["reply_source"]
    }
    assert stated == expected

    again = [
        json.loads(line)
        for line in towhom_command("analyze", "corrections.jsonl").stdout.splitlines()
    ]
    assert {n: (again[n]["reply_to"], again[n]["reply_source"]) for n in expected} == expected
    scores = towhom_command("evaluate", "replies", "corrections.jsonl", "--json")
    assert scores.returncode == 0, scores.stderr
    counted = {name: s["messages"] for name, s in json.loads(scores.stdout)["scores"].items()}
    assert (counted["link_f"], counted["native_parent"]) == (3, len(expected) - 3)


def test_corrected_threads_are_those_that_a_new_analysis_finds(page, show, tmp_path):
    chat = [line | {"channel": "a"} for line in untidy_chat(45, 1)]
    chat[10:10] = said(("Ana", "not corrected", {"channel": "b"}))
    analysis = towhom.analyze(chat, top=3)
    show(analysis)
    press(page, "c", *"2n3nsn2nsn3")
    rows = download(page, tmp_path / "corrections.jsonl")
    assert {row["channel"] for row in rows} == {"a"}
    before, after = (
        [row for row in rows if row.channel == "a"]
        for rows in (analysis, towhom.analyze(tmp_path / "corrections.jsonl"))
    )
    for field in ("id", "time", "speaker", "text", "kind", "bot", "mentions", "thread_root"):
        assert [getattr(row, field) for row in after] == [getattr(row, field) for row in before]

    for row, old in zip(rows, before, strict=True):  # a new analysis may guess anew; the page won't
        if not row["reply_source"]:
            row |= {"reply_to": old.reply_to, "reply_source": "user"}
    fixed = towhom.analyze(rows)
    assert [row.thread for row in fixed] != [row.thread for row in before]
    press(page, "g")
    for thread in fixed.threads:
        members = [int(row.id[1:]) for row in thread.messages]
        page.click(f"#message-{members[0]} .speaker")
        assert [n for n in listed(page) if fixed[n].kind == "message"] == members
        press(page, "Escape")


def test_whatever_users_wrote_stays_text(page, show, tmp_path):
    chat = [
        dict.fromkeys(("id", "speaker", "speaker_id", "thread_root"), f"{word}{HOSTILE * (n % 2)}")
        | {"channel": channel, "text": f"why? {HOSTILE}", "mentions": [f"constructor{HOSTILE}"]}
        for channel in (HOSTILE, "__proto__")
        for n, word in enumerate(["__proto__", "constructor", "toString"])
    ]
    analysis = towhom.analyze(chat, top=3)
    for row, word in zip(analysis, [HOSTILE, "__proto__"] * 3, strict=True):
        row.intent, row.intent_probability, row.slots = word, 0.9, [towhom.Slot(word, 0, 1, word)]
    visible = HOSTILE.replace("\u202e\u2028", "")

    def check():
        assert visible in page.inner_text("main") and "\u202e" not in page.text_content("body")
        assert page.locator("img").count() == 0 and page.locator("script").count() == 1

    show(analysis)
    assert page.locator(".text").all_text_contents() == [f"why? {visible}"] * 6
    check()
    page.fill("#search", "<img")
    page.fill("#person", "</script>")
    check()
    page.click("#tab-overview")
    assert dict(bars(page, "intents")).keys() == {visible, "__proto__"}
    check()
    page.click("#slots button")
    check()
    page.click("#tab-correct")
    page.click("#mark-start")
    check()
    rows = download(page, tmp_path / "corrections.jsonl")
    assert any(
        [{key: row[key] for key in chat[0]} for row in rows] == part
        for part in (chat[:3], chat[3:])
    )
    show(chat[:3])
    assert page.title() == page.inner_text("h1") == visible


def test_the_policy_refuses_other_scripts_and_styles(browser, tmp_path):
    path = tmp_path / "report.html"
    towhom.write_report(said(("Ana", "hi")), path)
    added = "<script>document.body.remove()</script><style>h1 {display: none}</style></body>"
    path.write_text(path.read_text("utf-8").replace("</body>", added), "utf-8")
    with (
        pytest.raises(AssertionError, match="Content Security Policy"),
        watched_page(browser) as page,
    ):
        page.goto(path.as_uri())
        seen = page.is_visible("h1"), page.get_attribute("meta[http-equiv]", "content")
    assert seen[0] and seen[1].startswith("default-src 'none'") and "unsafe" not in seen[1]


def test_a_long_chat_scrolls_without_gaps_or_jumps(page, show):
    chat, rng = busy_chat(3000), Random(0)
    for line in chat:
        line["text"] += "\nmore" * rng.choice([0, 0, 0, 2, 6])
    chat[-1] |= {"text": "long " * 5000 + "end", "reply_to": "m0"}
    page.set_viewport_size({"width": 1000, "height": 600})
    show(chat)

    def scroll(to):
        page.evaluate(
            f"const list = document.getElementById('messages'); list.scrollTop = {to}; {NEXT_FRAME}"
        )
        seen = page.evaluate(SEEN)
        assert [n for n, *_ in seen] == list(range(seen[0][0], seen[-1][0] + 1))
        assert seen[0][1] <= 1 and seen[-1][2] >= -1 and len(listed(page)) < 150
        return {n: top for n, top, _ in seen}

    before = scroll("list.scrollHeight / 40")
    assert 50 < min(before) < 100
    for step in [300] * 4 + [-300] * 40:
        after = scroll(f"list.scrollTop + {step}")
        if 0 in after:
            break
        shared = min(before.keys() & after.keys())
        assert after[shared] == pytest.approx(before[shared] - step, abs=1)
        before = after
    assert scroll(0)[0] == 0 and 0 in after
    assert max(scroll("list.scrollHeight")) == 2999
    assert not page.inner_text("#message-2999 .text").endswith("end")
    page.click("#message-2999 .more")
    assert page.inner_text("#message-2999 .text") == chat[-1]["text"]
    page.click("#message-2999 .quote")
    assert selected(page) == page.evaluate(SEEN)[0][0] == 0


@pytest.mark.parametrize(
    "chat",
    [
        [],
        said(("", "joined", {"kind": "event"})),
        [{"speaker": "Ana" * 300, "text": "x" * 3000 + "?"}, {"speaker": "ليلى", "text": ""}],
        [{"speaker": "Ana", "text": "hi?", "time": time} for time in (5, 65, None, 3)],
        [
            {"speaker": "Bo", "text": "hi", "time": f"{y}-01-01T00:00:00"}
            for y in ("0001", 1999, 9999)
        ],
    ],
    ids=["empty", "events", "no times", "from 1970", "ages apart"],
)
def test_odd_chats_fit_a_phone_in_every_view(page, show, chat):
    page.set_viewport_size({"width": 360, "height": 700})
    show(chat)
    page.click("#more-filters")
    for key in "goc":
        press(page, key, "j", "y", "n")
        assert page.inner_text("main").strip()
        assert not any(word in page.inner_text("body") for word in ("NaN", "undefined", "null"))
        assert page.evaluate(
            "[...document.querySelectorAll('html, #overview, #corrector, #messages')]"
            ".every(part => part.scrollWidth <= part.clientWidth)"
        )


def test_text_has_enough_contrast_in_light_and_dark(page, show, community):
    def luminance(colour):
        parts = [int(part) / 255 for part in colour[4:-1].split(",")]
        linear = [c / 12.92 if c <= 0.04045 else ((c + 0.055) / 1.055) ** 2.4 for c in parts]
        return 0.05 + sum(c * w for c, w in zip(linear, (0.2126, 0.7152, 0.0722), strict=True))

    def colours(names):
        resolve = """names => names.map(name => {
          const probe = document.body.appendChild(document.createElement("i"));
          probe.className = name;
          probe.style.color = `var(--${name.replace(/-\\d/, "")})`;
          return getComputedStyle(probe).color;
        })"""
        return [luminance(colour) for colour in page.evaluate(resolve, names)]

    show(community)
    pages = []
    for _ in range(2):
        inks = colours(["ink", "faint", "accent", "warning", *(f"thread-{n}" for n in range(8))])
        backs = colours(["page", "panel", "chosen", "warning-back"])
        assert min(max(ink / back, back / ink) for ink in inks for back in backs) >= 4.5
        pages.append(backs[0])
        press(page, "t")
    assert pages[0] > 1 and pages[1] < 0.1


def test_correcting_works_where_storage_is_forbidden(page, show, community):
    page.add_init_script("Object.defineProperty(window, 'localStorage', {get() { throw Error() }})")
    show(community)
    press(page, "c", "s")
    assert page.is_enabled("#download") and "cannot keep" in page.inner_text("#saved")
