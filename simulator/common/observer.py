"""How a run tells the user what is going on."""

import threading


class Observer:
    """Says nothing. `commands/progress.py` has one that does."""

    def __init__(self) -> None:
        self._said: set[object] = set()
        self._lock = threading.Lock()

    def notice(self, text: str, about: object = None) -> None:
        """Say something once: this text, or anything `about` the same."""
        with self._lock:
            if (about or text) not in self._said:
                self._said.add(about or text)
                self.say(text)

    def compiling(self) -> None:
        self.notice("Compiling. This takes a moment, and the next run will not need to.")

    def say(self, text: str) -> None:
        pass

    def progress(self, done: int, total: int) -> None:
        pass

    def close(self) -> None:
        pass
