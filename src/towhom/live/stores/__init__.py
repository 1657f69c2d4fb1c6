"""Where the server keeps its rooms."""

from towhom.core.errors import TowhomError
from towhom.live.stores.redis import RedisStore
from towhom.live.stores.retention import Options
from towhom.live.stores.sqlite import SqliteStore
from towhom.live.stores.store import Store


def open_store(place: str, options: Options) -> Store:
    scheme, is_url, _ = place.partition("://")
    if not is_url:
        return SqliteStore(place, options)
    if scheme not in ("redis", "rediss", "unix"):
        raise TowhomError(
            f"Expected a file's path or a Redis URL for the store, found a {scheme[:20]}:// URL. "
            "Write it like rooms.sqlite or redis://localhost:6379/0."
        )
    return RedisStore(place, options)
