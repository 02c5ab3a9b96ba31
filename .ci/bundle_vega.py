"""A step of the build: put the report's chart library in the package, so users need no bundler."""

from pathlib import Path
from typing import Any

import vl_convert
from hatchling.builders.hooks.plugin.interface import BuildHookInterface

SCRIPT = "simulator/report/templates/vega.js"


class BundleVega(BuildHookInterface):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        Path(self.root, SCRIPT).write_bytes(vl_convert.javascript_bundle().encode())
        build_data["artifacts"].append(f"/{SCRIPT}")
