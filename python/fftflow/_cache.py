# SPDX-License-Identifier: LGPL-2.1-or-later
"""The chains of recent calls. One that is in use is not in the cache, so threads never share."""

import os
import threading
from collections.abc import Hashable

from ._engine import Engine

MOST_CHAINS = 16
MOST_BYTES = 2 << 30

_lock = threading.Lock()
_idle: dict[Hashable, tuple[Engine, int]] = {}  # with their bytes, and the oldest first


def take(key: Hashable) -> Engine | None:
    with _lock:
        found = _idle.pop(key, None)
    return found[0] if found else None


def keep(key: Hashable, engine: Engine) -> None:
    stats = engine.stats
    size = stats.device_bytes + stats.pinned_bytes
    if size > MOST_BYTES:
        return
    with _lock:
        # They are freed after the lock is, since that may wait for the GPU.
        dropped = [_idle.pop(key, None)]
        _idle[key] = engine, size
        while len(_idle) > MOST_CHAINS or sum(size for _, size in _idle.values()) > MOST_BYTES:
            dropped.append(_idle.pop(next(iter(_idle))))


def clear_cache() -> None:
    """Frees the plans and memory that are kept from one call to the next."""
    with _lock:
        dropped = list(_idle.values())
        _idle.clear()
    dropped.clear()


def _start_anew() -> None:
    global _lock
    _lock = threading.Lock()
    _idle.clear()


os.register_at_fork(after_in_child=_start_anew)
