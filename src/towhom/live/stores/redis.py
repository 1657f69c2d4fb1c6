"""Rooms in Redis, which several server processes can share.

A room is a hash, with its `start`, `end` and `revision`, each entry under `n:NUMBER`, numbers under
`i:ID` and `t:TOPIC`, and deletions under `d:ID`. Beside it lie its lock, and a sorted set of its
threads' members and its replies to missing messages. Redis itself erases an idle room.
"""

import json
import math
import secrets
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any
from urllib.parse import urlsplit

import redis
from redis.backoff import NoBackoff
from redis.retry import Retry

from towhom.core.errors import TowhomError
from towhom.live.memory import Entry, Head
from towhom.live.stores.retention import DAY, Options, Retention, presumed
from towhom.live.stores.store import (
    EXPIRED_AT_ONCE,
    PATIENCE,
    STORE_VERSION,
    Locked,
    StoreDown,
    check_version,
    decode,
    encode,
    new_revision,
)

_VERSION_KEY = "towhom:format_version"
_RETENTION_KEY = "towhom:retention"
_ACTIVE_KEY = "towhom:active"  # the rooms' names, sorted by the time of their latest message
_LEASE = 3.0  # seconds for which a process that dies can hold up a room
_LOCK_PATIENCE, _STAYED_LOCKED = _LEASE + 1, "a room stayed locked"
_FORGOTTEN_AT_ONCE = 100
# Runs a list of commands and frees the lock, unless the lock has passed to another process.
_COMMIT = """
    if redis.call('GET', KEYS[1]) ~= ARGV[1] then return 0 end
    for _, command in ipairs(cjson.decode(ARGV[2])) do redis.call(unpack(command)) end
    return redis.call('DEL', KEYS[1])
"""
# Takes a room off the list of active ones, if Redis has erased it.
_UNLIST = "return redis.call('EXISTS', KEYS[2]) == 0 and redis.call('ZREM', KEYS[1], ARGV[1])"
# Gives a room the life that is left to it at the time ARGV[2], if it may be idle for ARGV[3].
_SET_LIFE = """
    local active_at = redis.call('ZSCORE', KEYS[1], ARGV[1]) or ARGV[2]
    local life = string.format('%.0f', (active_at + ARGV[3] - ARGV[2]) * 1000)
    redis.call('PEXPIRE', KEYS[2], life)
    redis.call('PEXPIRE', KEYS[3], life)
"""


class RedisStore:
    def __init__(self, url: str, options: Options) -> None:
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
        self._commit = self.client.register_script(_COMMIT)
        self._unlist = self.client.register_script(_UNLIST)
        self._set_life = self.client.register_script(_SET_LIFE)
        self._options, self.retention = options, options.applied_to(Retention())
        self.is_new = self._is_checked = self._has_set_options = False
        self._waits = True
        # Of the room that is open:
        self.start, self.head = 0, Head(0, 0)
        self.writes: list[list[str]] = []

    def memory(self, room: str) -> "_Memory":
        return _Memory(self, room)

    @contextmanager
    def open(self, room: str, *, write: bool) -> Iterator[None]:
        if not self._is_checked:
            self._prepare()
        keys, token = _keys(room), secrets.token_hex(8) if write else None
        with self._as_store_down():
            self._begin(room, token)
            try:
                yield
            except BaseException:
                with suppress(redis.RedisError):
                    self._commit(keys, [token or "", "[]"])
                raise
            if token and not self._commit(keys, [token, json.dumps(self.writes)]):
                raise StoreDown("a room's lock ran out")

    def _begin(self, room: str, token: str | None) -> None:
        keys, give_up = _keys(room), time.monotonic() + _LOCK_PATIENCE
        while time.monotonic() < give_up:
            pipe = self.client.pipeline(transaction=False)
            if token:
                pipe.set(keys[0], token, nx=True, px=int(_LEASE * 1000))
            pipe.get(_RETENTION_KEY).hmget(keys[1], "start", "end", "revision")
            *locked, retention, found = pipe.execute()
            if all(locked):
                self.retention = _parsed(retention) or self.retention
                self.start, *head = (int(value or 0) for value in found)
                self.head, self.writes = Head(*head), []
                return
            if not self._waits:
                raise Locked(_STAYED_LOCKED, room, _LOCK_PATIENCE)
            time.sleep(0.001)
        raise StoreDown(_STAYED_LOCKED)

    def erase(self, room: str) -> None:
        with self.open(room, write=True):
            self.writes += [["DEL", *_keys(room)[1:]], ["ZREM", _ACTIVE_KEY, room]]

    def scrub(self) -> None:
        """Do nothing: Redis's own files lose deleted text when it next rewrites them."""

    def expire(self) -> list[str]:
        if not self._is_checked:
            self._prepare()
        with self._as_store_down():
            self.retention = _parsed(self.client.get(_RETENTION_KEY)) or self.retention
            oldest = time.time() - self.retention.idle_days * DAY
            idle = self.client.zrangebyscore(_ACTIVE_KEY, 0, oldest, 0, EXPIRED_AT_ONCE)
            rooms = (name.decode() for name in idle)
            return [room for room in rooms if self._unlist([_ACTIVE_KEY, _keys(room)[1]], [room])]

    def check(self) -> None:
        self._prepare()
        with self._as_store_down():
            self.client.setnx(_VERSION_KEY, STORE_VERSION)  # a full Redis refuses even this

    def never_wait(self) -> None:
        self._waits = False

    def _prepare(self) -> None:
        with self._as_store_down():
            self.client.transaction(self._settle_retention, _RETENTION_KEY)
        self._is_checked = self._has_set_options = True

    def _settle_retention(self, pipe: Any) -> None:
        """Store the options once, and move each room's expiry to match."""
        version, stored = pipe.mget(_VERSION_KEY, _RETENTION_KEY)
        check_version(int(version or 0), self.name)
        kept = _parsed(stored)
        if self._has_set_options:
            self.retention = kept or self.retention  # Redis may have lost its data since
        else:
            self.is_new = version is None
            self.retention = self._options.applied_to(kept or self._list_rooms())
        if self.retention == kept:
            return
        pipe.multi()
        pipe.mset({_VERSION_KEY: STORE_VERSION, _RETENTION_KEY: json.dumps(self.retention)})
        if kept is None or kept.idle_days != self.retention.idle_days:
            times = time.time(), self.retention.idle_days * DAY
            for room, _ in self.client.zscan_iter(_ACTIVE_KEY, count=1000):
                self._set_life([_ACTIVE_KEY, *_keys(room.decode())[1:]], [room, *times], pipe)

    def _list_rooms(self) -> Retention:
        """List the rooms of format 1 as active now, and return the retention that they suggest."""
        prefix, largest, seconds_left = _keys("")[1], 0, 0
        for key in self.client.scan_iter(f"{prefix}*", count=1000):
            pipe = self.client.pipeline().hmget(key, "start", "end").ttl(key)
            pipe.zadd(_ACTIVE_KEY, {key.removeprefix(prefix.encode()): time.time()})
            (start, end), left, _ = pipe.execute()
            largest = max(largest, int(end or 0) - int(start or 0))
            seconds_left = max(seconds_left, left)
        return presumed(largest, math.ceil(seconds_left / DAY))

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


def _parsed(retention: bytes | None) -> Retention | None:
    return Retention(*json.loads(retention)) if retention else None


def _member(thread: str, number: int) -> str:
    """Return a member of the sorted set. Those of one thread sort together, by number."""
    return f"{json.dumps(thread)}{number:015}"


def _members(entry: Entry) -> list[str]:
    """Return its places in the sorted set: in its thread, and among the replies to a missing id."""
    own, missing = _member(entry.row.thread, entry.number), entry.row.reply_to_missing
    return [own] if missing is None else [own, f"?{_member(missing, entry.number)}"]


class _Memory:
    def __init__(self, store: RedisStore, room: str) -> None:
        self._store, self._client, self._name = store, store.client, room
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

    def first_reply_to(self, missing: str) -> Entry | None:
        ends = f"[?{_member(missing, 0)}", f"(?{_member(missing, self.head().end)}"
        members = self._client.zrangebylex(self._threads, *ends, 0, 1)
        return next(iter(self._fetch([int(member[-15:]) for member in members])), None)

    def append(self, entry: Entry) -> None:
        store, number = self._store, str(entry.number)
        store.head = Head(entry.number + 1, store.head.revision or new_revision())
        too_old = store.head.end - store.retention.messages
        self._forget(min(too_old, store.start + _FORGOTTEN_AT_ONCE))
        topic = [] if entry.topic is None else [f"t:{entry.topic}", number]
        self._put(entry, f"i:{entry.row.id}", number, *topic)
        store.writes += [["ZADD", self._threads, "0", member] for member in _members(entry)]
        self._mark_active()

    def replace(self, entry: Entry) -> None:
        self._store.head = self.head()._replace(revision=new_revision())
        self._put(entry)

    def note_deletion(self, id: str, author: int) -> None:
        self._store.writes.append(["HSET", self._room, f"d:{id}", str(author)])
        if not self.head().end:  # even a room without messages must expire
            self._mark_active()

    def deletion(self, id: str) -> int | None:
        return self._number(f"d:{id}")

    def _mark_active(self) -> None:
        store = self._store
        life = str(math.ceil(store.retention.idle_days * DAY * 1000))
        store.writes += [["PEXPIRE", key, life] for key in (self._room, self._threads)]
        store.writes.append(["ZADD", _ACTIVE_KEY, str(time.time()), self._name])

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
            store.writes.append(["ZREM", self._threads, *_members(old)])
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
