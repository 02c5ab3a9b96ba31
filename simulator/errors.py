"""The two ways in which a command can fail. Each message is written for the user."""


class InputError(ValueError):
    """The input is wrong, and nothing was played."""


class RunError(RuntimeError):
    """The input was sound, but the work could not be finished."""


class SimulatorFault(RunError):
    """The simulator has caught a wrong figure of its own. No bot is to blame."""
