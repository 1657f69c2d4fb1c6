"""Read a request's JSON, within a limit of size."""

import json
from typing import Any

import msgspec
from fastapi import HTTPException, Request
from starlette.requests import ClientDisconnect

from towhom.core.errors import ChatFormatError, excerpt
from towhom.readers.json_stream import json_problem
from towhom.readers.limits import TOO_DEEP

MESSAGE_BYTES, CHAT_BYTES = 256_000, 16_000_000


async def read_json(request: Request, limit: int) -> Any:
    declared, body = request.headers.get("content-length", ""), bytearray()
    if declared.isdecimal() and int(declared[:20]) > limit:
        raise _too_large(limit)
    try:
        async for chunk in request.stream():
            body += chunk
            if len(body) > limit:
                raise _too_large(limit)
    except ClientDisconnect:
        raise HTTPException(400, "The request was cut off. Send it again.") from None
    try:
        try:
            return msgspec.json.decode(body)
        except (msgspec.MsgspecError, UnicodeError):
            return json.loads(body, strict=False)  # also takes a BOM, UTF-16 and half an emoji
    except RecursionError:
        raise ChatFormatError(f"The body: {TOO_DEEP}") from None
    except ValueError as error:
        cause = "it is not UTF-8" if isinstance(error, UnicodeError) else json_problem(error)
        found = excerpt(body[:100].decode("utf-8", "replace"))
        raise HTTPException(
            400, f"Expected JSON in the body, found {found} ({cause}). Repair it."
        ) from None


async def read_object(request: Request, example: str) -> dict[str, Any]:
    if not isinstance(body := await read_json(request, MESSAGE_BYTES), dict):
        raise ChatFormatError(
            f"Expected one JSON object, found {excerpt(body)}. Write it like {example}."
        )
    return body


async def read_list(request: Request, field: str, most: int) -> list[Any]:
    """Read a list of at most `most` items, which is the body or lies under `field`."""
    body = await read_json(request, CHAT_BYTES)
    if not isinstance(items := body.get(field) if isinstance(body, dict) else body, list):
        raise ChatFormatError(
            f"Expected '{field}' to be a list, found {excerpt(items)}. "
            f'Write the body like {{"{field}": [...]}}.'
        )
    if len(items) > most:
        raise HTTPException(
            413,
            f"Expected at most {most:,} {field}, found {len(items):,}. "
            "Send them in parts, or use the command.",
        )
    return items


def _too_large(limit: int) -> HTTPException:
    return HTTPException(
        413, f"Expected a body of at most {limit:,} bytes, found more. Shorten or split it."
    )
