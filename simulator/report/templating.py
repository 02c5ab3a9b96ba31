"""HTML pages, from the templates beside this file. Every value is escaped."""

import hashlib
import marshal
import sys
from pathlib import Path
from typing import Any

import jinja2

from simulator.common.cache import cached_bytes, own_source


def render(template: str, **values: Any) -> str:
    return _ENVIRONMENT.get_template(template).render(values)


class _Caching(jinja2.Environment):
    def compile(self, *args: Any) -> Any:
        """`args` has the template's text. Compiling that takes far longer than filling it in."""
        facts, make = repr((own_source(), jinja2.__version__, sys.version, args)), super().compile
        name = hashlib.blake2b(facts.encode(), digest_size=16).hexdigest()
        return marshal.loads(cached_bytes("templates", name, lambda: marshal.dumps(make(*args))))


_ENVIRONMENT = _Caching(
    loader=jinja2.FileSystemLoader(Path(__file__).with_name("templates")),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    keep_trailing_newline=True,
)
