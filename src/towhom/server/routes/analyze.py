"""`/v1/analyze` and `/v1/parse`, which take a whole chat or dialogue and keep nothing."""

from collections.abc import Callable, Iterable, Iterator
from typing import Annotated, Any, NoReturn

import anyio
from fastapi import APIRouter, HTTPException, Query, Request, Response

from towhom.core.analysis import as_given
from towhom.core.errors import ChatFormatError, Origin, excerpt
from towhom.core.messages import AnalyzedMessage, Message
from towhom.intents.interpreting import ParsedTurn, parse_turns, with_intents
from towhom.intents.model import IntentModel
from towhom.live.session import Setup
from towhom.pipeline.stream import analyze_messages
from towhom.readers import read_messages
from towhom.readers.reading import Reading
from towhom.readers.records.messages import RecordReader, without_options
from towhom.readers.records.times import TimeReader
from towhom.readers.turns import Turn, to_turn
from towhom.server import schemas
from towhom.server.bodies import read_list
from towhom.server.problems import json_response
from towhom.writers.jsonl import Row

MOST_MESSAGES, MOST_TURNS = 50_000, 10_000


def analyze_routes(setup: Setup) -> APIRouter:
    router = APIRouter(prefix="/v1", tags=["Whole chats"])
    at_once = anyio.CapacityLimiter(2)

    async def answer(field: str, rows: Callable[[], Iterable[Row]]) -> Response:
        def work() -> Response:
            return json_response({field: [row.to_dict() for row in rows()]})

        return await anyio.to_thread.run_sync(work, limiter=at_once)

    @router.post(
        "/analyze",
        response_model=schemas.Rows,
        openapi_extra=schemas.body(schemas.Message, "messages"),
    )
    async def analyze_a_chat(
        request: Request,
        top: Annotated[int, Query(ge=0, le=21, description="Add this many likely parents.")] = 0,
    ) -> Response:
        """Return a row for each message, as `towhom analyze` does, using later messages too."""
        records = await read_list(request, "messages", MOST_MESSAGES)
        return await answer("messages", lambda: _analyzed(records, setup, top))

    @router.post(
        "/parse", response_model=schemas.Turns, openapi_extra=schemas.body(schemas.NewTurn, "turns")
    )
    async def parse_a_dialogue(request: Request) -> Response:
        """Find intents and slots. Turns are one dialogue, unless they name a `conversation`."""
        model, records = intent_model(setup), await read_list(request, "turns", MOST_TURNS)
        return await answer("turns", lambda: _parsed(records, model))

    return router


def intent_model(setup: Setup) -> IntentModel:
    if setup.intents is None:
        raise HTTPException(409, "The server has no intent model. Start it with --intents DIR.")
    return setup.intents


def _analyzed(records: list[Any], setup: Setup, top: int) -> Iterator[AnalyzedMessage]:
    reading, times = Reading(quiet=True), TimeReader(None)
    reader = RecordReader(reading)
    messages = [
        reader.read_alone(record, Origin("messages", number, "item"), times)
        for number, record in enumerate(records)
    ]
    rows = analyze_messages(
        read_messages(messages, reading), setup.models, top=top, on_repeat=_refuse
    )
    rows = with_intents(rows, setup.intents) if setup.intents else rows
    return as_given(rows, reading.provenance)


def _refuse(message: Message) -> NoReturn:
    raise ChatFormatError(
        f"{message.origin}: expected a new 'id', found {excerpt(message.id)} a second time in its "
        "channel. Give each message its own."
    )


def _parsed(records: list[Any], model: IntentModel) -> Iterator[ParsedTurn]:
    turns: list[Turn] = []
    for number, record in enumerate(records):
        origin = Origin("turns", number, "item")
        try:
            turns.append(to_turn(record, origin, Reading()))
        except ValueError as problem:
            raise ChatFormatError(f"{origin}: {without_options(problem)}") from None
    return parse_turns(turns, model, one_dialogue=True)
