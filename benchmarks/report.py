"""How fast a large report opens, scrolls and filters, in headless Chromium without a GPU.

The chat is that of speed.py. `--characters` pads its texts to that many in all. With
`--screenshot docs/report.png`, the picture of examples/community.jsonl is drawn instead.
"""

import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from arguments import parse_arguments, ubuntu_logs
from speed import MEASURE, write_chat

import towhom

ROOT = Path(__file__).parents[1]
sys.path.insert(0, str(ROOT / "tests"))
from browser import NEXT_FRAME, chromium, watched_page  # noqa: E402

FRAMES = """async (leaps) => {
  const list = document.getElementById("messages"), times = [];
  for (let frame = 0; frame <= 300; frame++) {
    times.push(await new Promise(requestAnimationFrame));
    list.scrollTop = leaps ? (frame / 301) * list.scrollHeight : list.scrollTop + 60;
  }
  return times.slice(1).map((time, k) => time - times[k]);
}"""
LATENCY = f"""async ([id, value]) => {{
  const control = document.getElementById(id), started = performance.now();
  if (value === null) control.click();
  else Object.assign(control, {{ value }}).dispatchEvent(new Event("input", {{ bubbles: true }}));
  await {NEXT_FRAME};
  return performance.now() - started;
}}"""
ACTIONS = {  # each with the action that takes it back
    "Search": (("search", "install the"), ("search", "")),
    "Filter by a person": (("person", "ubotu"), ("person", "")),
    "Filter by a date": (("since", "2024-01-03"), ("since", "")),
    "Open the overview": (("tab-overview", None), ("tab-chat", None)),
    "Start correcting": (("tab-correct", None), ("tab-chat", None)),
    "Correct a link": (("mark-start", None), ("undo", None)),
}


def write_report(chat, output):
    command = [sys.executable, "-m", "towhom", "report", chat, "-o", output, "--quiet"]
    seconds, megabytes = subprocess.check_output([sys.executable, "-c", MEASURE, *command]).split()
    size = output.stat().st_size / 1e6
    print(f"{output.name}: {size:.1f} MB in {float(seconds):.0f} CPU s, {float(megabytes):.0f} MB")


def opening(browser, path):
    """Seconds until the first messages are drawn, in a page that has no cache."""
    with watched_page(browser) as page:
        started = time.perf_counter()
        page.goto(path.as_uri())
        page.evaluate(NEXT_FRAME)
        seconds = time.perf_counter() - started
        assert page.locator(".row").count()
    return seconds


def measure(browser, path):
    times = [opening(browser, path) for _ in range(5)]
    print(f"Opens in {statistics.median(times):.2f} s (median of 5; slowest {max(times):.2f} s)")
    with watched_page(browser) as page:
        page.goto(path.as_uri())
        for title, leaps in {"Scrolling 60 px a frame": False, "Dragging the bar": True}.items():
            cuts = statistics.quantiles(page.evaluate(FRAMES, leaps), n=100, method="inclusive")
            print(f"{title}: median {cuts[49]:.0f} ms, 95% {cuts[94]:.0f}, 99% {cuts[98]:.0f}")
        page.evaluate(f"document.getElementById('messages').scrollTop = 1e9; {NEXT_FRAME}")
        last = page.locator(".row").last
        assert last.get_attribute("aria-posinset") == last.get_attribute("aria-setsize")
        for title, steps in ACTIONS.items():
            if title == "Correct a link":
                page.click("#tab-correct")
            runs = [page.evaluate(LATENCY, [*step]) for step in steps * 5][::2]
            print(f"{title}: {statistics.median(runs):.0f} ms")


def screenshot(folder, picture):
    towhom.write_report(ROOT / "examples/community.jsonl", folder / "report.html")
    with chromium() as browser, watched_page(browser, 1120, 730) as page:
        page.goto((folder / "report.html").as_uri())
        page.screenshot(path=picture)


def main():
    arguments = parse_arguments(__doc__, messages=100_000, characters=0, screenshot="")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        if arguments.screenshot:
            screenshot(folder, arguments.screenshot)
            return
        logs = ubuntu_logs(arguments.data)
        if length := arguments.characters // arguments.messages:
            for message in logs:
                message.text = (f"{message.text} " * length)[:length]
        chat = write_chat(logs, folder / "chat.jsonl", arguments.messages)
        print(f"{arguments.messages:,} messages")
        write_report(chat, folder / "report.html")
        write_report(chat, folder / "report.json")
        with chromium() as browser:
            measure(browser, folder / "report.html")


if __name__ == "__main__":
    main()
