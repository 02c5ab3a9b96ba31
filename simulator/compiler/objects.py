"""Users' code, continued: the attributes of its objects, and the fields of its position."""

import ctypes
import inspect
from collections.abc import Hashable
from types import SimpleNamespace
from typing import Any

from simulator.compiler.arithmetic import Number, whole
from simulator.compiler.checked import Checked
from simulator.compiler.ir import INT, Word, integer
from simulator.compiler.numbers import BOOL, KIND, TAGS, UNKNOWN, UNSET
from simulator.compiler.translator import BLOCK, MISSING, class_member, struct_field
from simulator.compiler.values import Composite, Items, Struct
from simulator.compiler.wording import attribute_not_compiling, described

# These find and set attributes in the usual way, though they may have their own code for it.
_PLAIN_CLASSES = (object, SimpleNamespace, tuple, list, dict)


class Objects(Checked):
    def require_plain(self, holder: Any, name: str) -> None:
        cls = type(holder)
        if cls is Struct:
            return
        is_usual = _is_usual(cls, "__getattribute__") and _is_usual(cls, "__getattr__")
        if isinstance(holder, Composite) or cls in (*TAGS, Items) or not is_usual:
            self.refuse(attribute_not_compiling(holder, name))

    def slot(self, holder: Any, name: Hashable, value: Any) -> Word:
        """Where an attribute, or the entry of a dict, lies in the block."""

        def content() -> tuple[int, int]:
            tag, bits = (UNSET, 0) if value is MISSING else self.context.python.tagged(value)
            if tag == UNKNOWN:
                self.refuse(
                    f"`{name}` is set in play, and starts as {described(value)}; "
                    "numbers, texts and None compile, and so does setting a list's items"
                )
            return tag, bits

        self.block.borrowed.append(holder)
        return self.code.at(BLOCK, self.block.offset((id(holder), name), content))

    def _data(self, holder: Any, name: str) -> Any:
        member, own = class_member(type(holder), name), getattr(holder, "__dict__", {})
        if _is_slot(member) or type(member).__name__ == "_tuplegetter":
            return getattr(holder, name, MISSING)
        is_hidden = name in own and not inspect.isdatadescriptor(member)
        if hasattr(type(member), "__get__") and not is_hidden:
            self.refuse(attribute_not_compiling(holder, name))
        return own.get(name, member)

    def field(self, holder: Any, name: str, value: Any) -> Any:
        if isinstance(holder, Struct):
            return self._struct_field(holder, name)
        value = self._data(holder, name)
        if value is MISSING or (id(holder), name) in self.block.written:
            number = self.load_number(self.slot(holder, name, value))
            reason = f"`{name}` is not there yet; give it a starting value, or check its spelling"
            self.fail_if(self.code.test("eq", number.tag, integer(UNSET)), reason)
            return number
        if type(value) in TAGS and TAGS[type(value)] & KIND > BOOL:
            tag = self.number(value).tag
            return Number(tag, self.load_number(self.slot(holder, name, value)).bits)
        return value

    def _struct_field(self, holder: Struct, name: str) -> Any:
        if not (found := struct_field(holder, name)):
            self.refuse(f"`{holder.cls.__name__}` has no `{name}`; check its spelling")
        offset, kind = found
        self.context.reads.setdefault(name, self.place())

        def word(index: int) -> Any:
            bits = self.code.load(INT, self.code.at(holder.address, offset + 8 * index))
            if kind is ctypes.c_bool:
                return self.as_number(self.code.test("ne", bits, integer(0)))
            return whole(bits)

        return Items(map(word, range(kind._length_))) if issubclass(kind, ctypes.Array) else word(0)

    def set_attribute(self, holder: Any, name: str, value: Any) -> None:
        found = isinstance(holder, Struct) and struct_field(holder, name)
        if found and not self.is_cited(self.frame.function):
            self.code.store(self.number(value).bits, self.code.at(holder.address, found[0]))
            return
        if id(holder) not in self.context.owned:
            self.refuse(f"it sets `{name}` on something that is not its own; keep it on `self`")
        self.require_plain(holder, name)
        member = class_member(type(holder), name)
        is_descriptor = hasattr(type(member), "__get__") or inspect.isdatadescriptor(member)
        is_plain = _is_slot(member) or (hasattr(holder, "__dict__") and not is_descriptor)
        if not (is_plain and _is_usual(type(holder), "__setattr__")):
            self.refuse(f"`{name}` is set in play, but is no plain attribute; make it one")
        self.set_slot(holder, name, self._data(holder, name), value)

    def set_slot(self, holder: Any, name: Hashable, first: Any, value: Any) -> None:
        if not isinstance(value, Number) and type(value) not in TAGS:
            self.refuse(f"it keeps {described(value)} in `{name}`; numbers, texts and None compile")
        self.block.written.add((id(holder), name))
        self.store_number(value, self.slot(holder, name, first))


def _is_usual(cls: type, hook: str) -> bool:
    return any(class_member(cls, hook) is class_member(plain, hook) for plain in _PLAIN_CLASSES)


def _is_slot(member: Any) -> bool:
    return inspect.ismemberdescriptor(member) and "__slots__" in vars(member.__objclass__)
