"""`names: student`: a catalog in which each student has one bot, under the student's name."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import cached_property

from simulator.bots.loading.sources import Source
from simulator.bots.loading.survey import BotClass
from simulator.planning.catalog import Catalog, Found
from simulator.planning.handins import Handin
from simulator.planning.receipts import ENTERED, Receipt, unentered
from simulator.planning.students import Student, students_in


class ClassList(Catalog):
    @cached_property
    def _students(self) -> list[Student]:
        return students_in(self.loads)

    def loaded(self) -> list[Found]:
        firsts = (student.candidates()[0].source for student in self._students)
        self.bots_in([source for source in firsts if source])  # on all the workers at once
        return [bot for student in self._students if (bot := self._bot_of(student))]

    def find(self, name: str) -> Found:
        named = (self._bot_of(s) for s in self._students if s.name == name and self.kind.title)
        return next(named, None) or super().find(name)

    def receipts(
        self, entered: Iterable[tuple[str, Source | None]], in_use: Iterable[Source | None]
    ) -> Iterator[Receipt]:
        """One for each student. A file that plays unentered, such as the game's, is no student."""
        entrants = [(name, source.path) for name, source in entered if source]
        used = {source.path for source in in_use if source}
        for student in self._students:
            chosen = student.choice(lambda source: source.path in used)
            if not chosen.source or self.surveyed(chosen.source) is not None:
                chosen = self._choice(student)
            notes = list(student.notes_on(chosen))
            if names := [name for name, path in entrants if path == chosen.path]:
                name = student.name if student.name in names else names[0]
                receipt, bots = Receipt(chosen, ENTERED, name), self._sound(chosen.source)
                if len(bots) > 1 and name == student.name:
                    notes.append(f"The last of its {len(bots)} bots counts, `{bots[-1].name}`.")
            elif chosen.path in used and not student.has_a_site:
                continue
            else:
                receipt = unentered(chosen, self)
            yield receipt._replace(people=student.people, note=" ".join(notes))

    def _choice(self, student: Student) -> Handin:
        return student.choice(self._sound)

    def _sound(self, source: Source | None) -> list[Found]:
        return [found for found in self._held(source) if isinstance(found.bot, BotClass)]

    def _held(self, source: Source | None) -> list[Found]:
        return self.bots_in([source], self.kind.under_all) if source else []

    def _bot_of(self, student: Student) -> Found | None:
        bots = self._held(self._choice(student).source)
        return replace(bots[-1], name=student.name) if bots else None
