"""The page's main path in Firefox, from a `file:` address. It skips without Firefox.

Playwright cannot drive a released Firefox, so this speaks WebDriver BiDi itself.
"""

import asyncio
import json
import re
import shutil
import subprocess
from pathlib import Path

import aiohttp
import pytest
from browser import NEXT_FRAME
from plain_questions import plain_questions  # noqa: F401

import towhom

FIREFOX = shutil.which("firefox-esr") or shutil.which("firefox")
COMMUNITY = Path(__file__).parents[1] / "examples/community.jsonl"
pytestmark = [pytest.mark.slow, pytest.mark.skipif(not FIREFOX, reason="needs firefox on the PATH")]


@pytest.fixture
def firefox(tmp_path):
    """The address of a headless Firefox that looks up no host."""
    (profile := tmp_path / "profile").mkdir()
    (profile / "user.js").write_text('user_pref("network.dns.disabled", true);')
    command = [FIREFOX, "--headless", "--profile", profile, "--remote-debugging-port", "0"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        try:
            yield next(found[0] for line in process.stderr if (found := re.search("ws://.*", line)))
        finally:
            process.terminate()


class Tab:
    def __init__(self, socket):
        self._socket, self._context = socket, None

    async def call(self, method, **params):
        params = {"context": self._context, "target": {"context": self._context}} | params
        await self._socket.send_json({"id": 0, "method": method, "params": params})
        answer = await self._socket.receive_json(timeout=120)
        assert answer["type"] == "success", answer
        return answer["result"]

    async def open(self, path):
        await self.call("session.new", capabilities={})
        self._context = (await self.call("browsingContext.create", type="tab"))["context"]
        await self.call("browsingContext.setViewport", viewport={"width": 1280, "height": 1500})
        await self.call("browsingContext.navigate", url=path.as_uri(), wait="complete")

    async def evaluate(self, code):
        later = f"{NEXT_FRAME}.then(() => {code})"
        return (await self.call("script.evaluate", expression=later, awaitPromise=True))["result"]

    async def count(self, selector):
        return (await self.evaluate(f"document.querySelectorAll({selector!r}).length"))["value"]

    async def wait_for(self, selector):
        async with asyncio.timeout(30):
            while not await self.count(selector):
                pass

    async def click(self, selector):
        element = await self.evaluate(f"document.querySelector({selector!r})")
        origin = {"type": "element", "element": {"sharedId": element["sharedId"]}}
        presses = [{"type": kind, "button": 0} for kind in ("pointerDown", "pointerUp")]
        move = {"type": "pointerMove", "x": 0, "y": 0, "origin": origin}
        await self._act("pointer", [{"type": "pause", "duration": 600}, move, *presses])

    async def type(self, keys):
        await self._act(
            "key", [{"type": t, "value": k} for k in keys for t in ("keyDown", "keyUp")]
        )

    async def _act(self, kind, actions):
        await self.call(
            "input.performActions", actions=[{"type": kind, "id": kind, "actions": actions}]
        )


def test_a_reader_finds_an_open_question_and_corrects_a_link(firefox, tmp_path):
    chat = [json.loads(line) for line in COMMUNITY.read_text("utf-8").splitlines()]
    asked = {"id": "last", "speaker": "Zed", "text": "who has the van?", "time": "2024-04-01"}
    analysis = towhom.analyze([*chat, asked | {"channel": chat[0]["channel"]}], top=3)
    towhom.write_report(analysis, tmp_path / "report.html")

    async def read(tab):
        await tab.open(tmp_path / "report.html")
        assert await tab.count(".row") == len(analysis)
        await tab.click("#tab-overview")
        await tab.click("#total-unanswered")
        assert await tab.count(".row") == len(towhom.find_questions(analysis, status="open")) > 1
        await tab.type("/gluten")
        await tab.call("browsingContext.reload", wait="complete")
        assert await tab.count(".row") == 1
        await tab.call("browsingContext.traverseHistory", delta=-3)
        await tab.wait_for("#message-13")  # that call returns before the page has gone back
        assert await tab.count(".row") == len(analysis)
        await tab.click("#message-14 .link")
        await tab.click("#message-13 .text")
        await tab.call("browsingContext.reload", wait="complete")
        assert await tab.count(".arcs .arc.user") == await tab.count("#download:enabled") == 1

    async def connect():
        async with (
            aiohttp.ClientSession() as client,
            client.ws_connect(f"{firefox}/session") as socket,
        ):
            await read(Tab(socket))

    asyncio.run(connect())
