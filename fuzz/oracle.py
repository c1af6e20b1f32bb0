"""The classifier's rules, written again another way: as patterns over text, with no `ipaddress` and no networks."""

import re

_V4 = re.compile(
    r"(?P<unspecified>0\.)|(?P<loopback>127\.)|(?P<link_local>169\.254\.)"
    r"|(?P<private>10\.|172\.(1[6-9]|2\d|3[01])\.|192\.168\.)"
    r"|(?P<carrier_grade_nat>100\.(6[4-9]|[7-9]\d|1[01]\d|12[0-7])\.)"
    r"|(?P<multicast>2(2[4-9]|3\d)\.)"
    r"|(?P<reserved>2[45]\d\.|192\.0\.[02]\.|192\.88\.99\.|198\.1[89]\.|198\.51\.100\.|203\.0\.113\.|168\.63\.129\.16$)"
)
# These are matched against all 32 hex digits.
_V6 = re.compile(
    r"(?P<unspecified>0{32})|(?P<loopback>0{31}1)|(?P<multicast>ff)|(?P<link_local>fe[89ab])"
    r"|(?P<private>f[cd]|fe[c-f]|0064ff9b0001)"
)
_ENDS_IN_V4 = re.compile(r"0{24}|0{20}ffff|0{16}ffff0{4}|0064ff9b0{16}|.{16}0[0-3]005efe")
_PUBLIC_V6 = re.compile(r"0{20}ffff|0064ff9b0{16}|(?!20010[01]|20010db8|2002|3fff0)[23]")


def dotted(number):
    return f"{number >> 24}.{number >> 16 & 255}.{number >> 8 & 255}.{number & 255}"


def class_of_v4(text):
    match = _V4.match(text)
    return match and match.lastgroup


def class_of_v6(number):
    digits = f"{number:032x}"
    if match := _V6.match(digits):
        return match.lastgroup
    inner = [int(digits[4:12], 16)] if digits.startswith("2002") else []
    inner += [int(digits[8:16], 16), 0xFFFFFFFF - int(digits[24:], 16)] if digits.startswith("20010000") else []
    inner += [int(digits[24:], 16)] if _ENDS_IN_V4.match(digits) else []
    for kind in filter(None, (class_of_v4(dotted(address)) for address in inner)):
        return f"ipv4_embedded_{kind}"
    return None if _PUBLIC_V6.match(digits) else "reserved"
