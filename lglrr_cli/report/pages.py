"""What the pages share: templates, embedded pictures, and writing."""

import io
from base64 import b64encode
from pathlib import Path
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from PIL import Image

from lglrr_cli.arrays import Array
from lglrr_cli.atomic import atomic_path
from lglrr_cli.words import counted, is_numeric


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


def is_own_page(path: Path) -> bool:
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return b'<meta name="generator" content="lglrr">' in file.read(200)


def png_uri(png: bytes) -> str:
    return f"data:image/png;base64,{b64encode(png).decode()}"


def picture_uri(pixels: Array) -> str:
    Image.fromarray(pixels).save(png := io.BytesIO(), "PNG")
    return png_uri(png.getvalue())


def write_text(text: str, path: Path) -> None:
    # A file's name can hold bytes that are no text.
    write_bytes(text.encode(errors="backslashreplace"), path)


def write_bytes(content: bytes, path: Path) -> None:
    with atomic_path(path) as temporary:
        temporary.write_bytes(content)
