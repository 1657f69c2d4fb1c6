"""Read a request's JSON, within a limit of size."""

import json
import math
from typing import Any

import msgspec
from fastapi import HTTPException, Request
from starlette.requests import ClientDisconnect

from towhom.core.errors import ChatFormatError, excerpt
from towhom.readers.json_stream import json_problem
from towhom.readers.limits import TOO_DEEP

MESSAGE_BYTES, CHAT_BYTES = 256_000, 16_000_000
_MOST_VALUES = 2_500_000
"""Two bytes of JSON can take 70 in memory, so a limit on bytes is not enough."""
_BLOCK = 1 << 16


class Body:
    """A request's body of at most `limit` bytes, which can be read in two steps."""

    def __init__(self, request: Request, limit: int) -> None:
        declared = request.headers.get("content-length", "")
        if declared.isdecimal() and int(declared[:20]) > limit:
            raise _too_large(limit)
        self._chunks, self._limit, self._data = request.stream(), limit, bytearray()

    async def read(self, until: float = math.inf) -> bytearray:
        """Return the body so far, once it has ended or is longer than `until`."""
        try:
            async for chunk in self._chunks:
                self._data += chunk
                if len(self._data) > self._limit:
                    raise _too_large(self._limit)
                if len(self._data) > until:
                    break
        except ClientDisconnect:
            raise HTTPException(400, "The request was cut off. Send it again.") from None
        return self._data


def _decoded(body: bytearray) -> Any:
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
    if not isinstance(body := _decoded(await Body(request, MESSAGE_BYTES).read()), dict):
        raise ChatFormatError(
            f"Expected one JSON object, found {excerpt(body)}. Write it like {example}."
        )
    return body


def list_in(data: bytearray, field: str, most: int) -> list[Any]:
    """Return a list of at most `most` items, which is the body or lies under `field`."""
    if len(data) > _MOST_VALUES and count_values(data) > _MOST_VALUES:
        raise HTTPException(
            413,
            f"Expected at most {most:,} {field}, with {_MOST_VALUES:,} keys and values in all, "
            "found more. Send them in parts, or use the command.",
        )
    body = _decoded(data)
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


def count_values(data: bytes | bytearray) -> int:
    """Count the signs that open a key or a value of JSON, without building any of them."""
    if (encoding := json.detect_encoding(data)) != "utf-8":
        data = data.decode(encoding, "replace").encode()
    data = data.replace(b"\\\\", b"").replace(b'\\"', b"")
    count = in_string = 0
    for start in range(0, len(data), _BLOCK):
        parts = data[start : start + _BLOCK].split(b'"')
        count += sum(map(b"".join(parts[in_string::2]).count, b"[{,:"))
        in_string = (in_string + len(parts) - 1) % 2
    return count


def _too_large(limit: int) -> HTTPException:
    return HTTPException(
        413, f"Expected a body of at most {limit:,} bytes, found more. Shorten or split it."
    )
