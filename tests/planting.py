"""Faults in machine code alone: the Python that it was made from stays as it is."""

import re

from simulator.compiler import program


def plant(patch, method, old, new):
    """Rewrite the assembly of each compiled method of this name, or with None, of each bot.

    `patch` is like `setattr`. Code is cached by its assembly, so no other test meets the fault.
    """
    make, load = program.CompiledMethod.__init__, program.addresses

    def load_faulty(assembly, *rest):
        faulty = re.sub(old, new, assembly)
        assert faulty != assembly, "the fault was not planted"
        return load(faulty, *rest)

    def make_faulty(self, compiled, *rest):
        before = program.addresses
        program.addresses = load_faulty if compiled.__name__ == method else load
        try:
            make(self, compiled, *rest)
        finally:
            program.addresses = before

    patch(program.CompiledMethod, "__init__", make_faulty)
    patch(program, "addresses", load if method else load_faulty)
