"""Self-contained HTML pages."""

import base64
from io import BytesIO
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from matplotlib.figure import Figure

from .wording import DISCLAIMER

DPI = 150
TEMPLATES = Environment(
    loader=PackageLoader("CoronaryTopologyLib.report"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
TEMPLATES.globals["disclaimer"] = DISCLAIMER


def render(template_name: str, **context: Any) -> str:
    return TEMPLATES.get_template(template_name).render(context)


def figure_uri(figure: Figure) -> str:
    png = BytesIO()
    figure.savefig(png, format="png", dpi=DPI)
    return "data:image/png;base64," + base64.b64encode(png.getvalue()).decode()
