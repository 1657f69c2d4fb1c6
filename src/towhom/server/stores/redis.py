"""Rooms in Redis, which several server processes can share.

A room is a hash, with its `start`, `end` and `revision`, each entry under `n:NUMBER`, and numbers
under `i:ID` and `t:TOPIC`. Beside it lie a sorted set of its threads' members, and its lock.
"""

import json
import secrets
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any
from urllib.parse import urlsplit

import redis
from redis.backoff import NoBackoff
from redis.retry import Retry

from towhom.errors import TowhomError
from towhom.rooms.memory import Entry, Head
from towhom.server.stores.store import (
    PATIENCE,
    STORE_VERSION,
    Retention,
    StoreDown,
    check_version,
    decode,
    encode,
    new_revision,
)

_VERSION_KEY = "towhom:format_version"
_LEASE = 3.0  # seconds for which a process that dies can hold up a room
_FORGOTTEN_AT_ONCE = 100
# Runs a list of commands and frees the lock, unless the lock has passed to another process.
_COMMIT = """
    if redis.call('GET', KEYS[1]) ~= ARGV[1] then return 0 end
    for _, command in ipairs(cjson.decode(ARGV[2])) do redis.call(unpack(command)) end
    return redis.call('DEL', KEYS[1])
"""


class RedisStore:
    def __init__(self, url: str, retention: Retention) -> None:
        try:
            parts = urlsplit(url)
            self.client: Any = redis.Redis.from_url(
                url,
                socket_timeout=PATIENCE,
                socket_connect_timeout=PATIENCE,
                retry=Retry(NoBackoff(), 0),
            )
            pool = self.client.connection_pool
            pool.connection_class(**pool.connection_kwargs)  # only checks the URL's options
        except (ValueError, TypeError):
            raise TowhomError(
                "Expected a Redis URL, found one that cannot be read. "
                "Write it like redis://:PASSWORD@localhost:6379/0."
            ) from None
        self.name = f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{parts.path}"
        self.retention, self._commit = retention, self.client.register_script(_COMMIT)
        self._is_checked = False
        # Of the room that is open:
        self.start, self.head = 0, Head(0, 0)
        self.writes: list[list[str]] = []

    def memory(self, room: str) -> "_Memory":
        return _Memory(self, room)

    @contextmanager
    def open(self, room: str, *, write: bool) -> Iterator[None]:
        if not self._is_checked:
            self.check()
        keys, token = _keys(room), secrets.token_hex(8) if write else None
        with self._as_store_down():
            self._begin(keys, token)
            try:
                yield
            except BaseException:
                with suppress(redis.RedisError):
                    self._commit(keys, [token or "", "[]"])
                raise
            if token and not self._commit(keys, [token, json.dumps(self.writes)]):
                raise StoreDown("a room's lock ran out")

    def _begin(self, keys: tuple[str, str, str], token: str | None) -> None:
        give_up = time.monotonic() + _LEASE + 1
        while time.monotonic() < give_up:
            pipe = self.client.pipeline(transaction=False)
            if token:
                pipe.set(keys[0], token, nx=True, px=int(_LEASE * 1000))
            *locked, found = pipe.hmget(keys[1], "start", "end", "revision").execute()
            if all(locked):
                self.start, *head = (int(value or 0) for value in found)
                self.head, self.writes = Head(*head), []
                return
            time.sleep(0.001)
        raise StoreDown("a room stayed locked")

    def erase(self, room: str) -> None:
        with self.open(room, write=True):
            self.writes.append(["DEL", *_keys(room)[1:]])

    def scrub(self) -> None:
        """Redis's own files lose deleted text when it next rewrites them."""

    def expire(self) -> bool:
        return False  # Redis does that itself

    def check(self) -> None:
        with self._as_store_down():
            self.client.set(_VERSION_KEY, STORE_VERSION, nx=True)
            check_version(int(self.client.get(_VERSION_KEY) or 0), self.name)
        self._is_checked = True

    def close(self) -> None:
        self.client.close()

    @contextmanager
    def _as_store_down(self) -> Iterator[None]:
        try:
            yield
        except (redis.RedisError, OSError) as error:  # whose message may quote a command
            self._is_checked = False
            raise StoreDown(f"Redis: {type(error).__name__}") from None


def _keys(room: str) -> tuple[str, str, str]:
    return f"towhom:lock:{room}", f"towhom:room:{room}", f"towhom:threads:{room}"


def _member(thread: str, number: int) -> str:
    """Those of one thread sort together, by number."""
    return f"{json.dumps(thread)}{number:015}"


class _Memory:
    def __init__(self, store: RedisStore, room: str) -> None:
        self._store, self._client = store, store.client
        _, self._room, self._threads = _keys(room)

    def head(self) -> Head:
        return self._store.head

    def start(self) -> int:
        return self._store.start

    def get(self, id: str) -> Entry | None:
        return self._pointed_at(f"i:{id}")

    def between(self, start: int, stop: int) -> list[Entry]:
        return self._fetch(range(max(start, self._store.start), min(stop, self.head().end)))

    def in_thread(self, thread: str, stop: int, most: int) -> list[Entry]:
        ends = f"({_member(thread, stop)}", f"[{_member(thread, 0)}"
        members = self._client.zrevrangebylex(self._threads, *ends, 0, most)
        return self._fetch([int(member[-15:]) for member in reversed(members)])

    def latest_in_topic(self, key: str) -> Entry | None:
        return self._pointed_at(f"t:{key}")

    def append(self, entry: Entry) -> None:
        store, number = self._store, str(entry.number)
        store.head = Head(entry.number + 1, store.head.revision or new_revision())
        too_old = store.head.end - store.retention.messages
        self._forget(min(too_old, store.start + _FORGOTTEN_AT_ONCE))
        topic = [] if entry.topic is None else [f"t:{entry.topic}", number]
        self._put(entry, f"i:{entry.row.id}", number, *topic)
        store.writes.append(["ZADD", self._threads, "0", _member(entry.row.thread, entry.number)])
        life = str(max(1, round(store.retention.idle_seconds * 1000)))
        store.writes += [["PEXPIRE", key, life] for key in (self._room, self._threads)]

    def replace(self, entry: Entry) -> None:
        self._store.head = self.head()._replace(revision=new_revision())
        self._put(entry)

    def _put(self, entry: Entry, *more: str) -> None:
        state = {"start": self._store.start, **self.head()._asdict()}
        fields = [str(part) for pair in state.items() for part in pair]
        stored = f"n:{entry.number}", encode(entry).decode()
        self._store.writes.append(["HSET", self._room, *stored, *fields, *more])

    def _forget(self, stop: int) -> None:
        store = self._store
        for old in self.between(store.start, stop):
            fields = [f"n:{old.number}", f"i:{old.row.id}"]
            if old.topic is not None and self._number(f"t:{old.topic}") == old.number:
                fields.append(f"t:{old.topic}")
            store.writes.append(["HDEL", self._room, *fields])
            store.writes.append(["ZREM", self._threads, _member(old.row.thread, old.number)])
        store.start = max(store.start, stop)

    def _number(self, field: str) -> int | None:
        found = self._client.hget(self._room, field)
        return None if found is None else int(found)

    def _pointed_at(self, field: str) -> Entry | None:
        number = self._number(field)
        return None if number is None else next(iter(self._fetch([number])), None)

    def _fetch(self, numbers: Sequence[int]) -> list[Entry]:
        found = self._client.hmget(self._room, [f"n:{n}" for n in numbers]) if numbers else []
        return [decode(entry) for entry in found if entry is not None]
