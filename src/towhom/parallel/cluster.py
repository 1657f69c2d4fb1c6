"""The workers of a Dask scheduler."""

import logging
import os
from collections.abc import Iterator
from concurrent.futures import CancelledError, Executor
from contextlib import contextmanager
from importlib.metadata import version
from pathlib import Path
from typing import Any

from towhom.core.errors import TowhomError
from towhom.core.log import log

_PATIENCE = 10  # seconds
_GO_ON = "Finished parts are kept: run the command again to go on."


@contextmanager
def workers_of(address: str, shared: list[Path]) -> Iterator[Executor]:
    """Connect to a scheduler, after checking that every worker sees the `shared` paths."""
    import distributed

    dask: Any = distributed
    logging.getLogger("distributed").setLevel(logging.CRITICAL)  # it logs what it then raises
    try:
        client = dask.Client(address, timeout=_PATIENCE, set_as_default=False)
    except Exception as error:  # whatever answers there may be anything but a scheduler
        found = (
            "no answer" if isinstance(error, OSError) else "an address or answer of another kind"
        )
        raise TowhomError(
            f"{address}: expected a Dask scheduler, found {found}. Start one with "
            "`dask scheduler`, and give the address that it prints, such as tcp://10.0.0.5:8786."
        ) from None
    try:
        _check_workers(client, address, shared)
        yield client.get_executor(pure=False)
    except dask.KilledWorker:
        raise TowhomError(
            f"{address}: several workers died at the same task, most likely for lack of memory. "
            f"Give each 1 GB or more. {_GO_ON}"
        ) from None
    except (CancelledError, dask.comm.CommClosedError, dask.client.ClosedClientError):
        raise TowhomError(f"{address}: the scheduler went away. {_GO_ON}") from None
    finally:
        client.close()


def _check_workers(client: Any, address: str, shared: list[Path]) -> None:
    versions = client.run(version, "towhom", on_error="return")
    if not versions:
        log.warning("%s has no workers yet. Waiting for one: dask worker %s", address, address)
    for worker, found in versions.items():
        if found != version("towhom") and not isinstance(found, OSError):
            raise TowhomError(
                f"{worker}: expected a worker with towhom {version('towhom')}, found "
                f"{found if isinstance(found, str) else 'none'}. Install the same one everywhere."
            )
    for path in shared:
        for worker, exists in client.run(os.path.exists, str(path), on_error="ignore").items():
            if not exists:
                raise TowhomError(
                    f"{worker}: this worker cannot see {path}. Put the input and the output in a "
                    "folder that has the same path on every machine."
                )
