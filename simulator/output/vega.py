"""The JavaScript that draws charts in a browser."""

import zlib
from contextlib import suppress
from importlib import metadata

from simulator.files import write_whole
from simulator.places import cache_folder


def vega_script() -> str:
    """Bundling takes seconds, so it is cached, in a format that notices damage."""
    file = cache_folder("report") / f"vega-{metadata.version('vl-convert-python')}.zlib"
    with suppress(OSError, zlib.error):
        return zlib.decompress(file.read_bytes()).decode()
    import vl_convert

    script = vl_convert.javascript_bundle()  # type: ignore[call-arg]
    with suppress(OSError):
        write_whole(file, zlib.compress(script.encode()))
    return script
