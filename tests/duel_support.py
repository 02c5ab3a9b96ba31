"""The tests of `duel` and `tune` run small versions of the calibration benchmark."""

import importlib.util
from pathlib import Path

_spec = importlib.util.spec_from_file_location(
    "calibration_duel", Path(__file__).parent.parent / "benchmarks" / "calibration_duel.py"
)
calibration = importlib.util.module_from_spec(_spec)
_spec.loader.exec_module(calibration)

SHORT_PIG = ["catch_up=none", "target=50"]  # whose exact chances are quick to find
