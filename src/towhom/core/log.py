"""The logger for warnings and progress."""

import logging

log = logging.getLogger("towhom")
