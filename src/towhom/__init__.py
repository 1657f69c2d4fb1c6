"""towhom says of each message in a chat what it answers, whom it is for and its thread."""

from towhom.analysis import Analysis, Thread
from towhom.api import analyze, iter_analyze
from towhom.attention import Attention, person_attention
from towhom.chunking import Chunk, chunks, iter_chunks
from towhom.conversation import AnalyzedMessage, ReplyCandidate, RoomMessage
from towhom.errors import ChatFormatError, ModelError, TowhomError, UnknownMessageError
from towhom.intents.model import Dialogue, IntentModel, load_intents
from towhom.large import analyze_dask, analyze_folder
from towhom.report import write_report
from towhom.room import Room
from towhom.turns import IntentCandidate, Parse, Slot

__version__ = "0.1.0"

__all__ = [
    "Analysis",
    "AnalyzedMessage",
    "Attention",
    "ChatFormatError",
    "Chunk",
    "Dialogue",
    "IntentCandidate",
    "IntentModel",
    "ModelError",
    "Parse",
    "ReplyCandidate",
    "Room",
    "RoomMessage",
    "Slot",
    "Thread",
    "TowhomError",
    "UnknownMessageError",
    "__version__",
    "analyze",
    "analyze_dask",
    "analyze_folder",
    "chunks",
    "iter_analyze",
    "iter_chunks",
    "load_intents",
    "person_attention",
    "write_report",
]
