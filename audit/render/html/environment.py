"""The Jinja environment that every page shares."""

from contextlib import suppress
from functools import cache
from inspect import getmembers, isfunction
from pathlib import Path

from jinja2 import Environment, FileSystemBytecodeCache, FileSystemLoader, StrictUndefined
from jinja2.bccache import Bucket
from markupsafe import Markup

from audit.common import limits, wording
from audit.render import formatting, live
from audit.render.html.charts import outline
from audit.render.html.run_axis import model_of
from audit.render.html.standing import standing_of_entry
from audit.render.patterns import ONLY_AN_ASSOCIATION, tell_patterns

_TEMPLATES = Path(__file__).with_name("templates")


@cache
def environment() -> Environment:
    """The environment, whose filters are the functions of `wording` and `formatting`. Templates extend base.html."""
    jinja = Environment(
        loader=FileSystemLoader(_TEMPLATES),
        bytecode_cache=_CompiledTemplates(str(Path(__file__).with_name("__pycache__"))),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    jinja.globals |= {"asset": asset, "limits": limits, "obstacles": formatting.OBSTACLES}
    jinja.globals |= {"standing_of_entry": standing_of_entry, "model_of": model_of, "outline": outline}
    jinja.globals |= {"tell_patterns": tell_patterns, "only_an_association": ONLY_AN_ASSOCIATION}
    jinja.globals |= {each.__name__: each for each in (live.likely_range, live.on_whose_word, live.worst_first)}
    for module in (wording, formatting):
        jinja.filters |= {name: each for name, each in getmembers(module, isfunction) if not name.startswith("_")}
    return jinja


def asset(*names: str) -> Markup:
    """The text of some style sheets or scripts among the templates, to be inlined."""
    return Markup("\n".join((_TEMPLATES / name).read_text(encoding="utf-8") for name in names))


class _CompiledTemplates(FileSystemBytecodeCache):
    """Compiling takes far longer than rendering, so keep the result as Python keeps its own: where that is possible."""

    def load_bytecode(self, bucket: Bucket) -> None:
        with suppress(OSError):
            super().load_bytecode(bucket)

    def dump_bytecode(self, bucket: Bucket) -> None:
        with suppress(OSError):
            Path(self.directory).mkdir(exist_ok=True)
            super().dump_bytecode(bucket)
