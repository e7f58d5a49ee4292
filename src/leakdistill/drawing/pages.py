"""HTML pages, from the templates beside this file. Values are escaped, and nothing is fetched."""

from collections.abc import Iterator
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from leakdistill.drawing.canvas import printable
from leakdistill.drawing.svg import to_svg


def render(template: str, **values: Any) -> Iterator[str]:
    environment = Environment(
        loader=PackageLoader("leakdistill.drawing"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters["svg"] = lambda diagram: Markup(to_svg([diagram]))
    environment.filters["percent"] = lambda rate: f"{100 * rate:.2f}"
    return map(printable, environment.get_template(template).generate(**values))
