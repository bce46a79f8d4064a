"""Self-contained HTML pages."""

import base64
from io import BytesIO
from typing import TYPE_CHECKING, Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from .wording import DISCLAIMER

if TYPE_CHECKING:
    from matplotlib.figure import Figure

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


def figure_uri(figure: "Figure", *, photographic: bool = False) -> str:
    """A CT's noise makes a PNG several times the size of a WebP."""
    kind, options = ("webp", {"quality": 92, "method": 2}) if photographic else ("png", {})
    picture = BytesIO()
    figure.savefig(picture, format=kind, dpi=DPI, pil_kwargs=options)
    return f"data:image/{kind};base64," + base64.b64encode(picture.getvalue()).decode()
