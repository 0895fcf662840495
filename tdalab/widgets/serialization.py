"""Serialisation for the browser: script bundles, and values as strict JSON with buffers."""

import json
import math
import re
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from tdalab._utils.paths import WIDGETS_DIRECTORY

RELATIVE_IMPORT = re.compile(r'from "(\.[^"]+)";')
# anywidget loads one module from a string, where a relative import has nothing to be relative to.
LINKER = """
const urls = [];
for (const source of %s) {
  const linked = source.replace(/from "#(\\d+)";/g, (_, index) => `from "${urls[index]}";`);
  urls.push(URL.createObjectURL(new Blob([linked], { type: "text/javascript" })));
}
export default (await import(urls.at(-1))).default;
for (const url of urls) URL.revokeObjectURL(url);
"""


@cache
def bundle_script(script: str) -> str:
    """Return one ES module that contains ``widgets/<script>.js`` and all that it imports."""
    sources: dict[Path, str] = {}

    def add_module(path: Path) -> int:
        def rewrite_import(match: re.Match[str]) -> str:
            return f'from "#{add_module((path.parent / match[1]).resolve())}";'

        if path not in sources:
            linked = RELATIVE_IMPORT.sub(rewrite_import, path.read_text("utf-8"))
            sources[path] = f"{linked}//# sourceURL=tdalab/{path.name}"
        return list(sources).index(path)

    add_module(WIDGETS_DIRECTORY / f"{script}.js")
    return LINKER % json.dumps(list(sources.values()))


def encode(value: Any) -> Any:
    """Convert arrays to binary buffers, and non-finite floats to tagged strings."""
    if isinstance(value, np.ndarray):
        packed = np.ascontiguousarray(value, _select_dtype(value))
        return {"$array": packed.dtype.name, "shape": value.shape, "buffer": packed.tobytes()}
    if isinstance(value, np.generic):
        value = value.item()
    if isinstance(value, float) and not math.isfinite(value):
        return {"$number": json.dumps(value)}
    if isinstance(value, dict):
        return {key: encode(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [encode(item) for item in value]
    return value


def decode(value: Any) -> Any:
    """Invert `encode`, for values from the browser."""
    if isinstance(value, list):
        return [decode(item) for item in value]
    if not isinstance(value, dict):
        return value
    if "$number" in value:
        return float(value["$number"])
    if "$array" in value:
        return np.frombuffer(value["buffer"], value["$array"]).reshape(value["shape"])
    return {key: decode(item) for key, item in value.items()}


def _select_dtype(array: np.ndarray) -> str:
    if array.dtype.kind == "f":
        return "<f8"
    return "i1" if np.abs(array).max(initial=0) < 128 else "<i4"
