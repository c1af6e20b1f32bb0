"""Recognising the text in a picture, with RapidOCR and the models that come in its package. Nothing is downloaded."""

import os
import re
from functools import cache
from pathlib import Path
from statistics import median
from time import monotonic
from typing import Any, NamedTuple

import cv2
import numpy as np
import rapidocr
from PIL import Image
from rapidocr.ch_ppocr_rec import TextRecInput
from rapidocr.utils.process_img import get_rotate_crop_image

from ..document.engines import engine_of
from .fragments import Fragment
from .spelling import as_typed

ENGINE = engine_of("pypdfium2", "rapidocr")
LONGEST_SIDE = 2400  # pixels. That of A4 at 200 dots to the inch is a little less.
# Speed and memory: lines are found in a smaller copy, and only read from the large one.
_LONGEST_SIDE_TO_FIND_LINES = 960
_SHORTEST_SIDE = 64
_SURE = 0.5  # of a line. Below this, it is as a rule a drawing or a stain.
_VERY_SURE = 0.9
_SAMPLED_LINES = 4
_MAX_LINES = 1500
_TYPE_TO_BOX = 0.75  # a line's box is taller than its type
_TILTS = sorted((tenths / 10 for tenths in range(-60, 61)), key=abs)  # degrees
_SHARP, _FEWEST_CORNERS = 40, 100
_WORD = re.compile(r"\S+")

_Pixels = np.ndarray[Any, Any]


class OutOfTime(Exception):
    pass


class _Line(NamedTuple):
    corners: _Pixels  # from the top left, clockwise
    text: str
    certainty: float


class Recognised(NamedTuple):
    fragments: list[Fragment]
    width: float
    height: float


@cache
def recogniser() -> "Recogniser":
    return Recogniser()


class Recogniser:
    def __init__(self) -> None:
        # ONNX Runtime reports to its maker unless this is set when it is imported, which RapidOCR does below.
        os.environ["ORT_DISABLE_TELEMETRY"] = "1"
        models = Path(rapidocr.__file__).parent / "models"
        cv2.setNumThreads(0)  # a confined worker can start no thread
        engine: Any = rapidocr.RapidOCR(params={
            "Global.log_level": "critical",
            "EngineConfig.onnxruntime.intra_op_num_threads": 1, "EngineConfig.onnxruntime.inter_op_num_threads": 1,
            "Det.model_path": str(models / "PP-OCRv6_det_small.onnx"), "Det.limit_side_len": _SHORTEST_SIDE,
            "Rec.model_path": str(models / "PP-OCRv6_rec_small.onnx"),
        })  # fmt: skip
        self._find_lines, self._read_line = engine._load_det_model(), engine._load_rec_model()
        self._seconds_to_find = 1.0  # as it took last time. That step cannot be stopped.

    def text_in(self, picture: Image.Image, points: float, until: float | None) -> Recognised:
        """`points` is the size of a pixel. It raises `OutOfTime` rather than work on past `until`."""
        pixels = _straightened(np.ascontiguousarray(np.asarray(picture.convert("RGB"))[:, :, ::-1]))
        boxes = self._boxes_in(pixels, until)
        if sum(_is_upright(box) for box in boxes) < len(boxes) / 2:  # the page lies on its side
            pixels = np.ascontiguousarray(np.rot90(pixels))
            boxes = self._boxes_in(pixels, until)
        if self._is_upside_down(pixels, boxes, until):
            pixels = np.ascontiguousarray(np.rot90(pixels, 2))
            boxes = [np.roll(pixels.shape[1::-1] - box, 2, axis=0).astype(np.float32) for box in boxes]
        lines = [self._line(pixels, box, until) for box in boxes]
        lines = [line for line in lines if line.certainty >= _SURE and line.text.strip()]
        height, width = pixels.shape[:2]
        return Recognised(_fragments_of(lines, points), width * points, height * points)

    def _boxes_in(self, pixels: _Pixels, until: float | None) -> list[_Pixels]:
        _require_time(until, self._seconds_to_find)
        started = monotonic()
        height, width = pixels.shape[:2]
        scale = min(_LONGEST_SIDE_TO_FIND_LINES / max(height, width), 1)
        size = max(round(width * scale), _SHORTEST_SIDE), max(round(height * scale), _SHORTEST_SIDE)
        boxes = self._find_lines(cv2.resize(pixels, size, interpolation=cv2.INTER_AREA)).boxes
        self._seconds_to_find = monotonic() - started
        if boxes is None:
            return []
        return [(box * (width / size[0], height / size[1])).astype(np.float32) for box in boxes[:_MAX_LINES]]

    def _is_upside_down(self, pixels: _Pixels, boxes: list[_Pixels], until: float | None) -> bool:
        crops = [get_rotate_crop_image(pixels, box) for box in sorted(boxes, key=_width_of)[-_SAMPLED_LINES:]]
        starts = [crop[:, : 12 * crop.shape[0]] for crop in crops]
        as_it_is = sum(self._text_of(start, until)[1] for start in starts)
        if as_it_is >= _VERY_SURE * len(starts):
            return False
        return sum(self._text_of(np.rot90(start, 2), until)[1] for start in starts) > as_it_is

    def _line(self, pixels: _Pixels, box: _Pixels, until: float | None) -> _Line:
        return _Line(box, *self._text_of(get_rotate_crop_image(pixels, box), until))

    def _text_of(self, line: _Pixels, until: float | None) -> tuple[str, float]:
        _require_time(until, 0)
        if min(line.shape[:2]) < 2:
            return "", 0
        found = self._read_line(TextRecInput(img=np.ascontiguousarray(line)))
        return found.txts[0], found.scores[0]


def _straightened(pixels: _Pixels) -> _Pixels:
    """A page is seldom scanned quite straight, and the cells of a row are then not level.

    It is straight at the angle at which the edges of its letters pile up most sharply in rows, or in columns.
    """
    height, width = pixels.shape[:2]
    scale = min(_LONGEST_SIDE_TO_FIND_LINES / max(height, width), 1)
    size = max(round(width * scale), 1), max(round(height * scale), 1)
    small = cv2.resize(cv2.cvtColor(pixels, cv2.COLOR_BGR2GRAY), size, interpolation=cv2.INTER_AREA)
    # Long straight edges are those of the paper or of the scanner's lid, and may lie at another angle.
    corners = np.abs(cv2.Sobel(small, cv2.CV_32F, 1, 1)) > _SHARP
    ys, xs = np.nonzero(corners)
    if len(xs) < _FEWEST_CORNERS:
        return pixels

    def sharpness(degrees: float) -> float:
        slope, margin = np.tan(np.radians(degrees)), max(size)
        places = (ys - slope * xs, xs + slope * ys)
        return max(float((np.bincount((each + margin).astype(int)).astype(float) ** 2).sum()) for each in places)

    degrees = max(_TILTS, key=sharpness)
    if not degrees:
        return pixels
    turn = cv2.getRotationMatrix2D((width / 2, height / 2), degrees, 1)
    return cv2.warpAffine(pixels, turn, (width, height), flags=cv2.INTER_CUBIC, borderMode=cv2.BORDER_REPLICATE)


def _require_time(until: float | None, seconds: float) -> None:
    if until is not None and monotonic() + seconds > until:
        raise OutOfTime


def _width_of(box: _Pixels) -> float:
    return float(np.linalg.norm(box[1] - box[0]))


def _height_of(box: _Pixels) -> float:
    return float(np.linalg.norm(box[3] - box[0]))


def _is_upright(box: _Pixels) -> bool:
    return 2 * _width_of(box) > _height_of(box)


def _fragments_of(lines: list[_Line], points: float) -> list[Fragment]:
    if not lines:
        return []
    usual_height = median(_height_of(line.corners) for line in lines for _ in line.text[::10])
    fragments = []
    for order, (corners, text, _) in enumerate(lines):
        x, y = map(float, corners.mean(axis=0))
        width, height = _width_of(corners), _height_of(corners)
        if height < 1.4 * usual_height:  # a box's height depends on which letters it has, more than on their size
            height = usual_height
        left, step = (x - width / 2) * points, width * points / len(text)
        found = list(_WORD.finditer(text))
        lefts, rights = [left + step * each.start() for each in found], [left + step * each.end() for each in found]
        words = [as_typed(each[0]) or "\ufffd" for each in found]
        size = _TYPE_TO_BOX * height * points
        baseline = y * points + size / 3
        fragments.append(Fragment(words, lefts, rights, lefts[0], rights[-1], baseline, size, order))
    return fragments
