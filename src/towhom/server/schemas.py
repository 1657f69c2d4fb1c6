"""The shapes that the OpenAPI page shows. Bodies are checked by the same readers as files are."""

from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field

from towhom.core.messages import AddresseeSource, ForMe, Kind, ReplySource
from towhom.readers.records.fields import USUAL_NAMES

Key = str | int | None
_EXAMPLE: dict[str, Any] = {"speaker": "Ana", "text": "Juniper, is the staging site up?"}


class Open(BaseModel):
    model_config = ConfigDict(extra="allow")


def _field(name: str, meaning: str, default: Any = None) -> Any:
    others = ", ".join(USUAL_NAMES[name].replace("/", " ").split())
    return Field(default, description=f"{meaning} Other names: {others}.")


class Message(Open):
    """`text` is required, and `speaker` or `speaker_id`. Each may come under another usual name,
    whose case and separators do not matter: `userid` stands for `user_id` and `userId` too."""

    # The example has no id, so that it can be sent again with another speaker or text.
    model_config = ConfigDict(json_schema_extra={"example": _EXAMPLE})

    speaker: str | None = _field("speaker", "The display name.")
    text: str | None = _field("text", "Null is an empty message.")
    id: Key = _field("id", "Unique in its channel. By default, its position.")
    channel: Key = _field("channel", "A room is one channel.")
    time: str | float | None = _field("time", "ISO 8601, or seconds from 1970.")
    speaker_id: Key = _field("speaker_id", "The speaker's stable key.")
    bot: bool = _field("bot", "True for a bot's message.", False)
    kind: Kind = "message"
    reply_to: Key = _field("reply_to", "A native reply's parent.")
    mentions: list[str | int] = []
    thread_root: Key = _field("thread_root", "The platform's thread.")


class NewMessage(Message):
    __doc__ = Message.__doc__
    model_config = ConfigDict(json_schema_extra={"example": _EXAMPLE | {"me": "Juniper"}})

    me: str | list[str] | None = Field(
        None, description="The bot's name, then any aliases and its id."
    )


class Edit(Open):
    text: str | None = _field("text", "Required. Null is an empty message.")


class NewTurn(Open):
    text: str = Field(examples=["two bagels please"])
    role: Literal["user", "bot"] = "user"
    act: str | None = Field(None, examples=[None])


class RasaMessage(BaseModel):
    text: str
    message_id: str | None = Field(None, description="The sender, which keys the history.")
    token: str | None = None


class Slot(BaseModel):
    name: str
    start: int
    end: int
    value: str


class IntentCandidate(BaseModel):
    intent: str | None
    probability: float


class WithIntent(Open):
    """These four are there if the server has an intent model."""

    intent: str | None = None
    intent_probability: float | None = None
    intent_ranking: list[IntentCandidate] = []
    slots: list[Slot] = []


class Row(WithIntent):
    """A message with its own fields, what it answers, whom it is for and its thread."""

    id: str
    speaker: str
    text: str
    reply_to: str | None
    reply_to_missing: str | None = Field(description="The id of a stated parent that is absent.")
    reply_probability: float
    reply_source: ReplySource
    addressees: list[str]
    addressee_ids: list[str]
    addressee_probability: float
    addressee_source: AddresseeSource
    thread: str


class RoomRow(Row):
    """`for_me` is null if the message came without `me`."""

    for_me: ForMe | None
    for_me_probability: float | None
    for_me_reason: str | None
    repeat: bool = Field(description="The message had come before. Do not answer it again.")
    context: str | None = None


class Rows(BaseModel):
    messages: list[Row]


class Turns(BaseModel):
    turns: list[WithIntent]


class Page(BaseModel):
    messages: list[RoomRow]
    next: str | None = Field(description="The `after` for the next page, if there is one.")


class Thread(BaseModel):
    thread: str
    messages: list[RoomRow]
    context: str


class Problem(BaseModel):
    error: str = Field(description="What was expected, what was found, and the fix.")


def body(model: type[BaseModel], listed_as: str | None = None) -> dict[str, Any]:
    """A route's `openapi_extra`."""
    schema = model.model_json_schema()
    if listed_as:
        items = {listed_as: {"type": "array", "items": schema}}
        schema = {"type": "object", "required": [listed_as], "properties": items}
    return {"requestBody": {"required": True, "content": {"application/json": {"schema": schema}}}}
