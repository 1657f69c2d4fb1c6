"""Where rooms are kept."""

import os

from towhom.core.errors import TowhomError, excerpt
from towhom.core.extras import require
from towhom.live.stores.local import LocalStore
from towhom.live.stores.retention import Options
from towhom.live.stores.sqlite import SqliteStore
from towhom.live.stores.store import Store


def open_store(place: str | os.PathLike[str] | None, options: Options) -> Store:
    """Open an SQLite file or a Redis URL or, with neither, keep the rooms in memory."""
    options.check()
    if place is None:
        if options.idle_days is not None:
            raise TowhomError("Expected a store for the idle days, found none. Name one too.")
        return LocalStore(options)
    if not isinstance(place, str | os.PathLike):
        raise TowhomError(
            f"Expected a file's path or a Redis URL for the store, found {excerpt(place)}. "
            "Write it like rooms.sqlite."
        )
    scheme, is_url, _ = (place := os.fspath(place)).partition("://")
    if not is_url:
        return SqliteStore(place, options)
    if scheme not in ("redis", "rediss", "unix"):
        raise TowhomError(
            f"Expected a file's path or a Redis URL for the store, found a {scheme[:20]}:// URL. "
            "Write it like rooms.sqlite or redis://localhost:6379/0."
        )
    require("server", "A Redis store", "redis")
    from towhom.live.stores.redis import RedisStore

    return RedisStore(place, options)
