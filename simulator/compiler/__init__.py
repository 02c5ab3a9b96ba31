"""A small part of Python as machine code, through LLVM. It knows no game and no bot.

`translator` reads statements and inlines calls. `trusted` gives numbers the machine's meaning, for
the simulator's own loops, and `checked` gives them Python's, for users' code.
"""
