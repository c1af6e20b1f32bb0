"""What a page draws besides text: the lines that may rule a table, and the areas that it paints."""

import ctypes
from itertools import repeat
from typing import NamedTuple

from .fragments import Box
from .native import Handle, bare

_MAX_SHAPES, _MAX_SEGMENTS, _THIN = 4000, 1000, 3
_TEXT, _PATH, _IMAGE, _FORM = 1, 2, 3, 5
_LINE_TO = 0


class _Object(Handle):
    """ctypes gives a result of this type as it is, and not as a number that must be wrapped again."""


_COUNT, _OBJECT, _TYPE = bare("FPDFPage_CountObjects"), bare("FPDFPage_GetObject", _Object), bare("FPDFPageObj_GetType")
_BOUNDS, _MATRIX, _SEGMENTS = (
    bare("FPDFPageObj_GetBounds"),
    bare("FPDFPageObj_GetMatrix"),
    bare("FPDFPath_CountSegments"),
)
_SEGMENT, _POINT = bare("FPDFPath_GetPathSegment", Handle), bare("FPDFPathSegment_GetPoint")
_SEGMENT_TYPE, _DRAW_MODE, _COLOUR = (
    bare("FPDFPathSegment_GetType"),
    bare("FPDFPath_GetDrawMode"),
    bare("FPDFPageObj_GetFillColor"),
)
_FORM_COUNT, _FORM_OBJECT = bare("FPDFFormObj_CountObjects"), bare("FPDFFormObj_GetObject", Handle)


class Drawings(NamedTuple):
    rules: list[Box]
    painted: list[Box]  # where white text can be seen
    pictures: list[Box]
    dots: list[Box]  # which may be the bullets of a list
    shapes: int


def drawings_of(page: Handle) -> Drawings:
    objects = list(map(_OBJECT, repeat(page), range(_COUNT(page))))
    shapes = [(each, kind) for each, kind in zip(objects, map(_TYPE, objects), strict=True) if kind != _TEXT]
    found = Drawings([], [], [], [], len(shapes))
    if len(shapes) > _MAX_SHAPES:  # a plot or a map
        return found._replace(painted=[Box(-1e9, -1e9, 1e9, 1e9)])
    numbers, whole = (ctypes.c_float * 6)(), (ctypes.c_uint * 4)()
    floats, integers = ([ctypes.byref(buffer, 4 * at) for at in range(4)] for buffer in (numbers, whole))
    for shape, kind in shapes:
        if not _BOUNDS(shape, *floats):
            continue
        box = Box(*numbers[:4])
        if kind != _PATH:
            found.painted.append(box)
            found.pictures.extend([box] if kind == _IMAGE or (kind == _FORM and _holds_a_picture(shape)) else [])
        elif 2 < box.x1 - box.x0 < 7 and abs(box.x1 - box.x0 - (box.y1 - box.y0)) < 0.5:
            found.dots.append(box)
        elif min(box.x1 - box.x0, box.y1 - box.y0) < _THIN:
            found.rules.append(box)
        elif _DRAW_MODE(shape, *integers[:2]):
            filled, stroked = whole[:2]
            if filled and not (_COLOUR(shape, *integers) and min(whole[:3]) > 250):
                found.painted.append(box)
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
    count, matrix, point = _SEGMENTS(path), (ctypes.c_float * 6)(), (ctypes.c_float * 2)()
    if count > _MAX_SEGMENTS or not _MATRIX(path, matrix):
        return []
    (a, b, c, d, e, f), parts, last = matrix[:], [], None
    for segment in map(Handle, map(_SEGMENT, repeat(path), range(count))):
        _POINT(segment, point, ctypes.byref(point, 4))
        x, y = a * point[0] + c * point[1] + e, b * point[0] + d * point[1] + f
        if last and _SEGMENT_TYPE(segment) == _LINE_TO:
            if min(abs(x - last[0]), abs(y - last[1])) > 0.5:
                return []  # a curve on a chart
            parts.append(Box(min(x, last[0]), min(y, last[1]), max(x, last[0]), max(y, last[1])))
        last = x, y
    return parts
