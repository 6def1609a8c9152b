"""Streams of events, and the times at which they arrive."""
import ctypes
import os
import threading
import time

IN_MOVED_TO = 0x80


class Recorder:
    """Notes when each item of a stream arrives, and leaves the parsing for later."""

    def __init__(self, stream):
        self.items = []
        self.arrived = threading.Condition()
        threading.Thread(target=self._record, args=(stream,), daemon=True).start()

    def _record(self, stream):
        try:
            for item in stream:
                with self.arrived:
                    self.items.append((time.time(), item))
                    self.arrived.notify()
        except Exception:  # The server goes when the benchmark ends.
            return

    def first(self, after, wanted):
        """Waits without polling, which would compete with what is measured."""
        def found():
            return next((when for when, item in self.items if when > after and wanted(item)), None)

        with self.arrived:
            when = self.arrived.wait_for(found, timeout=30)
        assert when, "an event did not come"
        return when


def renames_in(folder):
    libc = ctypes.CDLL(None)
    descriptor = libc.inotify_init1(os.O_CLOEXEC)
    assert libc.inotify_add_watch(descriptor, os.fsencode(folder), IN_MOVED_TO) >= 0
    return iter(lambda: os.read(descriptor, 65536), b"")
