"""Refusals: `{"error": "what was expected, what was found, and the fix"}`."""

from collections.abc import Mapping

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException

from towhom.core.errors import ModelError, TowhomError, UnknownMessageError, excerpt
from towhom.live.session import IdTakenError
from towhom.live.stores.store import StoreDown
from towhom.writers.jsonl import to_json

REFUSED = (TowhomError, HTTPException, RequestValidationError)


def json_response(
    value: object, status: int = 200, headers: Mapping[str, str] | None = None
) -> Response:
    return Response(to_json(value), status, headers, "application/json")


def refusal(status: int, message: str, headers: Mapping[str, str] | None = None) -> Response:
    return json_response({"error": message}, status, headers)


def add_handlers(app: FastAPI) -> None:
    for kind in REFUSED:
        app.add_exception_handler(kind, refuse)


async def refuse(request: Request, error: Exception) -> Response:
    match error:
        case StoreDown():
            return refusal(503, str(error), {"Retry-After": "1"})
        case UnknownMessageError():
            return refusal(404, str(error))
        case IdTakenError():
            return refusal(409, str(error))
        case ModelError():
            raise error  # not the client's fault
        case RequestValidationError():
            first = error.errors()[0]
            found = f"Found {excerpt(first.get('input'))} for '{first['loc'][-1]}'."
            return refusal(422, f"{found} {first['msg']}.")
        case HTTPException(status_code=404 | 405):
            route = f"{request.method} {excerpt(request.scope['path'], 200)}"
            fix = "See /docs for the routes. A room's name cannot hold a slash."
            return refusal(error.status_code, f"There is no route {route}. {fix}", error.headers)
        case HTTPException():
            return refusal(error.status_code, error.detail, error.headers)
    return refusal(422, str(error))
