"""A run's charts as picture files."""

from pathlib import Path
from typing import Any

from simulator.common.files import save_all
from simulator.common.words import spelled_as
from simulator.errors import InputError
from simulator.report.charts import charts_of
from simulator.storage.stored import Stored


def converter() -> Any:
    try:
        import vl_convert
    except ModuleNotFoundError:
        raise InputError(
            "drawing charts here needs one more package. Get it with: pip install vl-convert-python"
        ) from None
    return vl_convert


def save_charts(stored: Stored, folder: Path, format: str) -> list[Path]:
    known = spelled_as(format, ("png", "svg"))
    if known is None:
        raise InputError(f"charts cannot be saved as `{format}`. Choose `png` or `svg`.")
    vl_convert = converter()
    files: dict[str, str | bytes] = {}
    for name, spec in charts_of(stored).items():
        files[f"{name}.{known}"] = (
            vl_convert.vegalite_to_png(spec, scale=2)
            if known == "png"
            else vl_convert.vegalite_to_svg(spec)
        )
    return save_all(folder, files)
