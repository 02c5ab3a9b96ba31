"""Put a block of memory back as it was."""

from typing import Any

from numpy.typing import NDArray


class Saved:
    def __init__(self, words: NDArray[Any]) -> None:
        self.words, self.pristine = words, words.copy()

    def restore(self) -> int:
        for index in range(len(self.words)):
            self.words[index] = self.pristine[index]
        return 0
