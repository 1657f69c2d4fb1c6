"""The shapes that the OpenAPI page shows. Bodies are checked by the same readers as files are."""

from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field

from towhom.conversation import AddresseeSource, ForMe, Kind, ReplySource


class Open(BaseModel):
    model_config = ConfigDict(extra="allow")


class Message(Open):
    speaker: str = Field(min_length=1, examples=["Ana"])
    text: str = Field(examples=["Juniper, is the staging site up?"])
    id: str | None = Field(None, description="By default, its position.", examples=["m1"])
    time: str | float | None = Field(None, examples=["2026-03-12T09:30:00Z"])
    speaker_id: str | None = Field(None, examples=[None])
    bot: bool = False
    kind: Kind = "message"
    reply_to: str | None = Field(None, description="A native reply's parent.", examples=[None])
    mentions: list[str] = []
    thread_root: str | None = Field(None, description="The platform's thread.", examples=[None])


class NewMessage(Message):
    me: str | list[str] | None = Field(
        None, description="The bot's name, then any aliases and its id.", examples=[["Juniper"]]
    )


class Edit(BaseModel):
    text: str


class Turn(Open):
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
