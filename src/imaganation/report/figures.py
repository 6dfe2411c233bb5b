"""One look for every chart, and its SVG, PDF and Vega-Lite files."""

import base64
import re
import resource
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import altair as alt
import vl_convert
from PIL import Image

from imaganation.files import write_bytes, write_json, write_text
from imaganation.imageset import encode_png

# Okabe and Ito's colours, which stay distinct under the common kinds of colour blindness.
PALETTE = ["#0072B2", "#E69F00", "#009E73", "#CC79A7", "#56B4E9", "#D55E00", "#F0E442", "#000000"]
GREY, INK = "#B8BDC4", "#1F2933"
SUBTITLE_LENGTH = 50
DRAWING_BYTES = 96 * 2**30
NOT_XML = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
THEME: dict[str, Any] = {
    # vl-convert carries this font, so text is measured alike on every machine.
    "font": "Liberation Sans, Arial, Helvetica, sans-serif",
    "view": {"stroke": None, "continuousWidth": 260, "continuousHeight": 160},
    "range": {"category": PALETTE},
    "mark": {"color": PALETTE[0]},
    "title": {"anchor": "start", "fontSize": 13, "color": INK, "subtitleColor": "#52606D"},
    "axis": {
        "labelFontSize": 11,
        "labelLimit": 0,
        "titleFontSize": 11,
        "titleFontWeight": "normal",
        "gridColor": "#E9ECEF",
        "domainColor": GREY,
        "tickColor": GREY,
    },
    "legend": {"orient": "bottom", "labelLimit": 0, "labelFontSize": 11, "titleFontSize": 11},
    "header": {"labelFontSize": 12, "labelFontWeight": "bold"},
}


def data_url(image: Image.Image) -> str:
    return "data:image/png;base64," + base64.b64encode(encode_png(image)).decode()


def picture_chart(url: str, size: tuple[int, int]) -> alt.Chart:
    width, height = size
    return (
        alt.Chart({"values": [{"url": url}]}, width=width, height=height)
        .mark_image(width=width, height=height, align="left", baseline="top", aria=False)
        .encode(url="url:N", x=alt.value(0), y=alt.value(0))
    )


def save_chart(chart: alt.TopLevelMixin, stem: Path, marks: Sequence[str]) -> str | None:
    """Write the chart's three files, and return the SVG. `marks` go under its title.

    Where it cannot be drawn, only its Vega-Lite file is written.
    """
    with alt.data_transformers.disable_max_rows():
        spec = fit_for_xml(chart.to_dict(validate=False))
    own = {key: value for key, value in spec.get("config", {}).items() if key != "view"}
    spec["config"] = THEME | {key: THEME.get(key, {}) | part for key, part in own.items()}
    if marks:
        spec["title"] = _marked(spec.get("title", ""), marks)
    write_json(stem.with_name(f"{stem.name}.vl.json"), spec)
    if not can_draw():
        return None
    svg = _own_ids(vl_convert.vegalite_to_svg(spec, allowed_base_urls=[]), stem.name)
    write_text(stem.with_name(f"{stem.name}.svg"), svg)
    write_bytes(stem.with_name(f"{stem.name}.pdf"), vl_convert.svg_to_pdf(svg))
    return svg


def can_draw() -> bool:
    """vl-convert's JavaScript engine aborts the process if it cannot reserve its address space."""
    soft, hard = resource.getrlimit(resource.RLIMIT_AS)
    if 0 < hard < DRAWING_BYTES:
        return False
    if 0 < soft < DRAWING_BYTES:
        resource.setrlimit(resource.RLIMIT_AS, (hard, hard))
    return True


def fit_for_xml(value: Any) -> Any:
    """vl-convert aborts the whole process on a character that XML forbids."""
    if isinstance(value, dict):
        return {key: fit_for_xml(part) for key, part in value.items()}
    if isinstance(value, list):
        return [fit_for_xml(part) for part in value]
    return NOT_XML.sub(" ", value) if isinstance(value, str) else value


def _marked(title: Any, marks: Sequence[str]) -> dict[str, Any]:
    title = title if isinstance(title, dict) else {"text": title}
    lines = title.get("subtitle", [])
    *lines, last = [lines] if isinstance(lines, str) else lines or [""]
    joined = "; ".join(filter(None, [last, *marks]))
    lines += [joined] if len(joined) <= SUBTITLE_LENGTH else [last, *marks]
    if not title["text"]:
        return {"text": lines, "fontSize": 11, "fontWeight": "normal"}
    return title | {"subtitle": lines}


def _own_ids(svg: str, name: str) -> str:
    """Vega numbers its clips and gradients per process; a page needs them unique and stable."""
    for at, found in enumerate(re.findall(r'<(?:clipPath|\w+Gradient) id="(\w+)"', svg)):
        svg = svg.replace(f'id="{found}"', f'id="{name}-{at}"')
        svg = svg.replace(f"url(#{found})", f"url(#{name}-{at})")
    return svg
