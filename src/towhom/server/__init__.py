"""towhom over HTTP. Only this package and the Redis store import the `server` extra."""

from towhom.core.extras import require

require("server", "Serving", "fastapi", "fastapi_offline", "prometheus_client", "redis", "uvicorn")
