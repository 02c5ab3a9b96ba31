"""How a run tells the user what is going on."""

import threading


class Observer:
    """Says nothing. `output.progress` has one that does."""

    def __init__(self) -> None:
        self._said: set[str] = set()
        self._lock = threading.Lock()

    def notice(self, text: str) -> None:
        """Say something, once."""
        with self._lock:
            if text not in self._said:
                self._said.add(text)
                self.say(text)

    def compiling(self) -> None:
        self.notice("Compiling. This takes some seconds, and the next run will not need to.")

    def say(self, text: str) -> None:
        pass

    def progress(self, done: int, total: int) -> None:
        pass

    def close(self) -> None:
        pass
