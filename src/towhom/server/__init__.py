"""towhom over HTTP. Only this part imports the `server` extra."""

from importlib.util import find_spec

from towhom.core.errors import TowhomError

_NEEDED = ("fastapi", "fastapi_offline", "prometheus_client", "redis", "uvicorn")

if missing := [name for name in _NEEDED if find_spec(name) is None]:
    raise TowhomError(
        f"Serving needs the `server` extra, and {', '.join(missing)} cannot be imported. "
        "In a checkout of towhom, run: pip install '.[server]'"
    )
