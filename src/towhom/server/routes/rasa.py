"""`/model/parse`, as Rasa 3 asks it of an external NLU server."""

import json
import re
import time
from collections import OrderedDict
from typing import Any

from fastapi import APIRouter, HTTPException, Request, Response

from towhom.core.errors import ChatFormatError
from towhom.core.parses import Parse
from towhom.intents.model import Dialogue, IntentModel
from towhom.live.session import Setup
from towhom.readers.records.messages import without_options
from towhom.readers.records.values import checked_extra, key_of, text_of
from towhom.server import schemas
from towhom.server.access import RASA_PATH, bearer, is_token
from towhom.server.bodies import read_object
from towhom.server.problems import json_response
from towhom.server.routes.analyze import intent_model

FALLBACK = "nlu_fallback"
SESSION_SECONDS, MOST_SENDERS = 3600, 20_000
_NO_TOKEN = "Expected the server's 'token', found none or another. Set it in Rasa's endpoints.yml."
_NOTHING = Parse(None, 1.0, [], [])
_NEW_SESSION = ("restart", "session_start")
_PAYLOAD = re.compile(r"\s*+/([^\s{@]++)\s*+(?:@([0-9.]+))?(\{.*\})?\s*", re.DOTALL)


def rasa_routes(setup: Setup, token: str | None) -> APIRouter:
    router, senders = APIRouter(tags=["Rasa"]), _Senders()

    @router.post(RASA_PATH, openapi_extra=schemas.body(schemas.RasaMessage))
    async def parse_for_rasa(request: Request) -> Response:
        """Parse a message for Rasa. The token may be in the body.

        `/intent{"entity": "value"}` is passed on as it is.
        """
        body = await read_object(request, '{"text": "hello", "message_id": "a sender"}')
        given = body.get("token"), bearer(request.headers)
        if token and not any(is_token(found, token) for found in given):
            raise HTTPException(401, _NO_TOKEN, {"WWW-Authenticate": "Bearer"})
        model, sender = intent_model(setup), body.get("message_id")
        try:
            text = text_of(body.get("text"))
            sender = None if sender is None else key_of(sender, "message_id")
        except ValueError as problem:
            raise ChatFormatError(f"The message: {without_options(problem)}") from None
        if found := from_payload(text):
            if found["intent"]["name"] in _NEW_SESSION:
                senders.forget(sender)
        else:
            is_empty = not text.strip()
            found = from_parse(_NOTHING if is_empty else senders.dialogue(sender, model).user(text))
        return json_response({"text": text, **found})

    return router


def from_parse(parse: Parse) -> dict[str, Any]:
    ranking: dict[str, dict[str, Any]] = {}
    for candidate in [(parse.intent, parse.intent_probability), *parse.intent_ranking]:
        intent = _intent(*candidate)
        ranking.setdefault(intent["name"], intent)
    entities = [_entity(slot.name, slot.value, slot.start, slot.end) for slot in parse.slots]
    return _answer(parse.intent, list(ranking.values()), entities)


def from_payload(text: str) -> dict[str, Any] | None:
    """Parse what a button sends: `/name`, then perhaps `@confidence` and JSON of entities."""
    if not (match := _PAYLOAD.fullmatch(text)):
        return None
    name, written, given = match.groups()
    try:
        confidence = min(float(written or 1), 1)
    except ValueError:
        confidence = 0
    try:
        values = checked_extra(json.loads(given or "{}"))
    except (ValueError, RecursionError):
        values = {}
    entities = [
        _entity(entity, value, *match.span(3))
        for entity, listed in values.items()
        for value in (listed if isinstance(listed, list) else [listed])
    ]
    return _answer(name, [_intent(name, confidence)], entities)


def _answer(
    label: str | None, ranking: list[dict[str, Any]], entities: list[dict[str, Any]]
) -> dict[str, Any]:
    """Build Rasa's answer. For `faq/hours` the intent is `faq`, with a response selector."""
    answer = {"intent": ranking[0], "entities": entities, "intent_ranking": ranking}
    if label and "/" in label:
        response = {
            "intent_response_key": label,
            "utter_action": f"utter_{label}",
            "confidence": ranking[0]["confidence"],
        }
        name = ranking[0]["name"]
        selected = {"response": response, "ranking": []}
        answer["response_selector"] = {"all_retrieval_intents": [name], name: selected}
    return answer


def _intent(label: str | None, confidence: float) -> dict[str, Any]:
    return {"name": label.partition("/")[0] if label else FALLBACK, "confidence": confidence}


def _entity(name: str, value: object, start: int, end: int) -> dict[str, Any]:
    return {"entity": name, "value": value, "start": start, "end": end, "extractor": "towhom"}


class _Senders:
    """Each sender's history, for as long as a Rasa session lasts by default."""

    def __init__(self) -> None:
        self._open = OrderedDict[str, tuple[Dialogue, float]]()

    def dialogue(self, sender: str | None, model: IntentModel) -> Dialogue:
        now, known = time.monotonic(), self._open.pop(sender, None) if sender else None
        dialogue = known[0] if known and now - known[1] < SESSION_SECONDS else model.dialogue()
        if sender:
            self._open[sender] = dialogue, now
        if len(self._open) > MOST_SENDERS:
            self._open.popitem(last=False)
        return dialogue

    def forget(self, sender: str | None) -> None:
        self._open.pop(sender or "", None)
