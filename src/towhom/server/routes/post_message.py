"""A new message in a room: the one request that comes by the hundreds a second."""

import re
from types import SimpleNamespace

from fastapi import Request, Response
from starlette.types import ASGIApp, Receive, Scope, Send

from towhom.core.errors import Origin
from towhom.names.me import Me
from towhom.readers.reading import Reading
from towhom.readers.records.messages import RecordReader
from towhom.readers.records.times import TimeReader
from towhom.server.bodies import read_object
from towhom.server.metrics import Metrics
from towhom.server.problems import REFUSED, json_response, refuse
from towhom.server.rooms import Rooms

_POSTED = Origin("the message", 0, "")
_ROUTE = SimpleNamespace(path_format="/v1/rooms/{room}/messages")
_PATH = re.compile(r"/v1/rooms/([^/]{1,200})/messages")
_QUERY = re.compile(rb"(?:context=([1-9][0-9]{0,4}))?")


class Posting:
    def __init__(self, keeper: Rooms, metrics: Metrics) -> None:
        self._keeper, self._metrics = keeper, metrics
        self._reader = RecordReader(Reading(quiet=True))

    async def answer(self, request: Request, room: str, context: int | None) -> Response:
        body = await read_object(request, '{"speaker": "Ana", "text": "hello", "me": "Juniper"}')
        names = body.pop("me", None)
        me = None if names in (None, []) else Me(names)
        message = self._reader.read_alone(body, _POSTED, TimeReader(None))
        row = await self._keeper.run(self._keeper.add, room, message, me, context)
        if not row["repeat"]:
            self._metrics.count_message(row["for_me"])
        return json_response(row, headers={"Towhom-Repeat": "true"} if row["repeat"] else None)


class FastLane:
    """Takes a post whose address is plainly right past FastAPI's routing, a tenth of its cost."""

    def __init__(self, app: ASGIApp, posting: Posting) -> None:
        self._app, self._posting = app, posting

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        path = scope.get("method") == "POST" and _PATH.fullmatch(scope["path"])
        if not (path and (query := _QUERY.fullmatch(scope["query_string"]))):
            return await self._app(scope, receive, send)
        scope["route"], request = _ROUTE, Request(scope, receive)
        try:
            response = await self._posting.answer(request, path[1], int(query[1] or 0) or None)
        except REFUSED as error:
            response = await refuse(request, error)
        return await response(scope, receive, send)
