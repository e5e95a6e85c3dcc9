"""What the pages share: templates and embedded pictures."""

import io
from base64 import b64encode
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from PIL import Image

from lglrr_cli.arrays import Array
from lglrr_cli.support.words import counted, is_numeric


def render(template: str, **values: Any) -> str:
    environment = Environment(
        loader=PackageLoader("lglrr_cli.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"counted": counted, "png_uri": png_uri, "picture_uri": picture_uri}
    environment.tests["numeric"] = is_numeric
    return environment.get_template(template).render(values)


def png_uri(png: bytes) -> str:
    return f"data:image/png;base64,{b64encode(png).decode()}"


def picture_uri(pixels: Array) -> str:
    Image.fromarray(pixels).save(png := io.BytesIO(), "PNG")
    return png_uri(png.getvalue())
