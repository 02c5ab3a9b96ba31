"""The JavaScript that draws charts in a browser."""

from importlib import metadata

from simulator.common.cache import cached_bytes


def vega_script() -> str:
    """Bundling takes seconds, so it is cached."""
    return cached_bytes(
        "report", f"vega-{metadata.version('vl-convert-python')}.js", _bundled
    ).decode()


def _bundled() -> bytes:
    import vl_convert

    return vl_convert.javascript_bundle().encode()  # type: ignore[call-arg]
