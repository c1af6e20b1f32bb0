"""What a page draws besides text: the lines that may rule a table, and the areas that it paints."""

import ctypes
from itertools import repeat
from typing import NamedTuple

from .fragments import Box
from .native import Handle, bare

_MAX_SHAPES = 4000
_MAX_SEGMENTS = 1000
_THIN, _THICK = 3, 5  # points. A thick rule has to be long too.
# These are PDFium's numbers for the kinds of object, and for a kind of segment.
_TEXT, _PATH, _IMAGE, _FORM = 1, 2, 3, 5
_LINE_TO = 0


class _Object(Handle):
    """ctypes gives a result of this type as it is, and not as a number that must be wrapped again."""


_COUNT = bare("FPDFPage_CountObjects")
_OBJECT = bare("FPDFPage_GetObject", _Object)
_TYPE = bare("FPDFPageObj_GetType")
_BOUNDS = bare("FPDFPageObj_GetBounds")
_MATRIX = bare("FPDFPageObj_GetMatrix")
_COLOUR = bare("FPDFPageObj_GetFillColor")
_DRAW_MODE = bare("FPDFPath_GetDrawMode")
_SEGMENTS = bare("FPDFPath_CountSegments")
_SEGMENT = bare("FPDFPath_GetPathSegment", Handle)
_SEGMENT_TYPE = bare("FPDFPathSegment_GetType")
_POINT = bare("FPDFPathSegment_GetPoint")
_FORM_COUNT = bare("FPDFFormObj_CountObjects")
_FORM_OBJECT = bare("FPDFFormObj_GetObject", Handle)


class Drawings(NamedTuple):
    rules: list[Box]
    painted: list[Box]  # where white text can be seen
    fills: list[Box]  # those of them that are plain shapes, and so may be cells
    pictures: list[Box]
    dots: list[Box]  # which may be the bullets of a list
    shapes: int
    objects: int  # with those of text


def drawings_of(page: Handle) -> Drawings:
    objects = list(map(_OBJECT, repeat(page), range(_COUNT(page))))
    shapes = [(each, kind) for each, kind in zip(objects, map(_TYPE, objects), strict=True) if kind != _TEXT]
    found = Drawings([], [], [], [], [], len(shapes), len(objects))
    if len(shapes) > _MAX_SHAPES:  # a plot or a map
        return found._replace(painted=[Box(-1e9, -1e9, 1e9, 1e9)])
    # PDFium writes its answers into these, through a pointer to each number.
    floats = (ctypes.c_float * 4)()
    integers = (ctypes.c_uint * 4)()
    to_floats = [ctypes.byref(floats, 4 * at) for at in range(4)]
    to_integers = [ctypes.byref(integers, 4 * at) for at in range(4)]
    for shape, kind in shapes:
        if not _BOUNDS(shape, *to_floats):
            continue
        box = Box(*floats[:])
        width, height = box.width, box.height
        if kind != _PATH:
            found.painted.append(box)
            if kind == _IMAGE or (kind == _FORM and _holds_a_picture(shape)):
                found.pictures.append(box)
        elif 2 < width < 7 and abs(width - height) < 0.5:
            found.dots.append(box)
        elif min(width, height) < _THIN or 4 * min(width, height) < min(max(width, height), 4 * _THICK):
            found.rules.append(box)
        elif _DRAW_MODE(shape, *to_integers[:2]):
            filled, stroked = integers[:2]
            is_white = filled and _COLOUR(shape, *to_integers) and min(integers[:3]) > 250
            if filled and not is_white:
                found.painted.append(box)
                found.fills.append(box)
            if (stroked or _SEGMENTS(shape) > 6) and len(found.rules) < _MAX_SHAPES:
                found.rules.extend(_straight_parts(shape))
    return found


def _holds_a_picture(form: Handle, depth: int = 3) -> bool:
    inner = [Handle(_FORM_OBJECT(form, ctypes.c_ulong(at))) for at in range(min(_FORM_COUNT(form), 8))]
    return any(
        _TYPE(each) == _IMAGE or (depth and _TYPE(each) == _FORM and _holds_a_picture(each, depth - 1))
        for each in inner
    )


def _straight_parts(path: Handle) -> list[Box]:
    count = _SEGMENTS(path)
    matrix = (ctypes.c_float * 6)()
    point = (ctypes.c_float * 2)()
    if count > _MAX_SEGMENTS or not _MATRIX(path, matrix):
        return []
    a, b, c, d, e, f = matrix[:]
    parts = []
    last = None
    for segment in map(Handle, map(_SEGMENT, repeat(path), range(count))):
        _POINT(segment, point, ctypes.byref(point, 4))
        x = a * point[0] + c * point[1] + e
        y = b * point[0] + d * point[1] + f
        if last and _SEGMENT_TYPE(segment) == _LINE_TO:
            if min(abs(x - last[0]), abs(y - last[1])) > 0.5:
                return []  # a curve on a chart
            parts.append(Box(min(x, last[0]), min(y, last[1]), max(x, last[0]), max(y, last[1])))
        last = x, y
    return parts
