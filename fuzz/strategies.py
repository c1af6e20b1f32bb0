"""Addresses at the edges of blocks, and their many spellings."""

import os
from itertools import pairwise

from hypothesis import strategies as st

from fuzz.oracle import dotted

LONG = os.environ.get("FUZZ_PROFILE") == "long"

_V4_BLOCKS = "00 0a 6440 7f a83f8110 a9fe ac10 c00000 c00002 c05863 c0a8 c612 c63364 cb0071 e0 f0".split()
_V6_BLOCKS = "0 0064ff9b 0064ff9b0001 01 20 2001 200102 20010db8 2002 26 3fff 40 5f fc fe80 fec0 ff".split()
_AROUND_V4 = ["0" * 24, "0" * 20 + "ffff", "0" * 16 + "ffff0000", "0064ff9b" + "0" * 16]


def _near(blocks, bits):
    """Just before or after a block's start, just around the end of a block of any size there, or inside it."""

    def place(block, size, step, noise):
        start = int(block.ljust(bits // 4, "0"), 16)
        return (start + (noise % (1 << size) if step is None else (1 << size) + step)) % (1 << bits)

    return st.builds(
        place, st.sampled_from(blocks), st.integers(0, bits), st.sampled_from([None, None, -2, -1, 0]),
        st.binary(min_size=bits // 8, max_size=bits // 8).map(int.from_bytes),
    )  # fmt: skip


def embeddings(v4, noise=0):
    """Each IPv6 address that carries this one: compatible, mapped, SIIT, NAT64, 6to4, Teredo twice, and ISATAP."""
    public = 0x08080808
    return [
        *(int(prefix, 16) << 32 | v4 for prefix in _AROUND_V4),
        0x2002 << 112 | v4 << 80 | noise,
        0x2001 << 112 | v4 << 64 | noise << 32 | public ^ 0xFFFFFFFF,
        0x2001 << 112 | public << 64 | noise << 32 | v4 ^ 0xFFFFFFFF,
        0x2600 << 112 | noise << 64 | (noise & 3) << 56 | 0x5EFE << 32 | v4,
    ]


v4s = _near(_V4_BLOCKS, 32)
_embedded = st.builds(
    lambda v4, noise, form, flip: embeddings(v4, noise)[form] ^ (1 << flip if flip < 128 else 0),
    v4s, st.integers(0, 0xFFFFFFFF), st.integers(0, 7), st.integers(0, 400),
)  # fmt: skip
v6s = _near(_V6_BLOCKS, 128) | _embedded


@st.composite
def v4_spellings(draw, number):
    """As `inet_aton` takes them: one to four parts, each in any base."""
    count = draw(st.integers(0, 3))
    parts = [*number.to_bytes(4)[:count], number % 256 ** (4 - count)]
    forms = st.sampled_from(["{:d}", "0{:o}", "0000{:o}", "0x{:x}", "0X00{:X}"])
    return ".".join(draw(forms).format(part) for part in parts)


@st.composite
def v6_spellings(draw, number):
    groups = [
        draw(st.sampled_from(["{:x}", "{:04X}"])).format(number >> shift & 0xFFFF) for shift in range(112, -1, -16)
    ]
    if draw(st.booleans()):
        groups[6:] = [dotted(number & 0xFFFFFFFF)]
    start = end = draw(st.integers(0, len(groups)))
    while end < len(groups) and not groups[end].strip("0"):
        end += 1
    return ":".join(groups) if start == end else f"{':'.join(groups[:start])}::{':'.join(groups[end:])}"


def in_pieces(data, cuts):
    marks = sorted({cut % (len(data) + 1) for cut in cuts} | {0, len(data)})
    return [data[start:end] for start, end in pairwise(marks)]
