"""`/v1/rooms`"""

from typing import Annotated

from fastapi import APIRouter, Path, Query, Request, Response

from towhom.live.checks import edited_text
from towhom.live.context import DEFAULT_CHARACTERS
from towhom.server import schemas
from towhom.server.bodies import read_object
from towhom.server.problems import json_response
from towhom.server.rooms import Rooms
from towhom.server.routes.post_message import Posting

_MOST_CHARACTERS = 100_000

RoomName = Annotated[str, Path(max_length=200, description="Any name without a slash.")]
Limit = Annotated[int, Query(ge=1, le=1000)]
Context = Annotated[
    int | None,
    Query(ge=1, le=_MOST_CHARACTERS, description="Add the thread so far, in this many characters."),
]


def room_routes(keeper: Rooms, posting: Posting) -> APIRouter:
    router = APIRouter(prefix="/v1/rooms/{room}", tags=["Rooms"])

    @router.post(
        "/messages", response_model=schemas.RoomRow, openapi_extra=schemas.body(schemas.NewMessage)
    )
    async def add_a_message(room: RoomName, request: Request, context: Context = None) -> Response:
        """Send the bot's own messages too. A message that comes again gets its first answer, with
        `repeat` true. Another message with the same id is refused with 409."""
        return await posting.answer(request, room, context)

    @router.get("/messages", response_model=schemas.Page)
    async def list_the_messages(
        room: RoomName, after: str | None = None, limit: Limit = 100
    ) -> Response:
        """Oldest first. A room that does not exist has none."""
        rows, more = await keeper.run(keeper.page, room, after or None, limit)
        return json_response({"messages": [row.to_dict() for row in rows], "next": more})

    @router.get("/messages/{id:path}", response_model=schemas.RoomRow)
    async def get_a_message(room: RoomName, id: str, context: Context = None) -> Response:
        return json_response(await keeper.run(keeper.get, room, id, context))

    @router.patch(
        "/messages/{id:path}",
        response_model=schemas.RoomRow,
        openapi_extra=schemas.body(schemas.Edit),
    )
    async def edit_a_message(room: RoomName, id: str, request: Request) -> Response:
        """Later messages and contexts see the new text. The row loses only the removed words."""
        body = await read_object(request, '{"text": "the new text"}')
        text = edited_text(body, {})
        return json_response((await keeper.run(keeper.edit, room, id, text)).to_dict())

    @router.delete("/messages/{id:path}", status_code=204)
    async def delete_a_message(room: RoomName, id: str) -> None:
        await keeper.run(keeper.delete, room, id)

    @router.get("/threads/{id:path}", response_model=schemas.Thread)
    async def get_a_thread(
        room: RoomName,
        id: str,
        limit: Limit = 100,
        context: Annotated[int, Query(ge=1, le=_MOST_CHARACTERS)] = DEFAULT_CHARACTERS,
    ) -> Response:
        """Its first message and its latest, and the same as text. Any of their ids will do."""
        thread, rows, text = await keeper.run(keeper.thread, room, id, limit, context)
        messages = [row.to_dict() for row in rows]
        return json_response({"thread": thread, "messages": messages, "context": text})

    @router.delete("", status_code=204)
    async def erase_the_room(room: RoomName) -> None:
        await keeper.run(keeper.erase, room)

    return router
