"""Pages of broken markup and of styles that may hide, in which each text is a word of its own."""

import re
from itertools import count

from hypothesis import strategies as st

TAGS = (
    "div p span b i a ul li table tr td section h2 pre code font button label blockquote dl dd x-card svg template "
    "noscript form center nobr select object"
).split()
DECLARATIONS = [
    "display:none", "display:block", "display:inline", "display:inline-block", "display:flex", "display:contents",
    "display:none!important", "display:block!important", "visibility:hidden", "visibility:visible", "opacity:0", "opacity:1",
    "font-size:0", "font-size:16px", "font-size:1px", "color:#fff", "color:#000", "color:transparent", "color:inherit",
    "background:#000", "background:#fff", "background:#000;color:#fff", "height:0;overflow:hidden", "height:auto",
    "max-height:0;overflow:hidden", "height:0", "transform:scale(0)", "transform:none", "position:absolute;left:-9999px",
    "position:relative;left:-9999px", "position:static", "left:-9999px", "clip:rect(0,0,0,0)", "clip-path:inset(50%)",
    "position:absolute;clip:rect(0,0,0,0)", "position:relative;top:9000px", "--v:none", "display:var(--v)",
    "animation:out 1s forwards", "animation:in 1s forwards", "animation:out 1s", "float:left",
    "display:revert", "display:inherit", "visibility:unset", "color:initial", "text-shadow:0 0 1px #fff", "width:0",
    "text-indent:-9999px", "margin-left:-9999px", "content-visibility:hidden", "display:table-cell", "display:grid",
]  # fmt: skip
KEYFRAMES = "@keyframes in{to{opacity:1}}@keyframes out{to{opacity:0}}"
SIMPLE = (
    ".a .b #c div p span b li td tbody tr [hidden] * :first-child :not(.a) :nth-child(2) :has(>.b) :is(p,.a)".split()
)
WRAPPERS = ["%s"] * 4 + [
    "@media (min-width:800px){%s}", "@media print{%s}", "@layer x{%s}", "@supports (display:grid){%s}", "body{%s}",
]  # fmt: skip

styles = st.lists(st.sampled_from(DECLARATIONS), min_size=1, max_size=2).map(";".join)
attributes = st.sampled_from(["", "", " class=a", " class=b", " class='a b'", " id=c", " hidden"]) | styles.map(
    ' style="{}"'.format
)
tags = st.sampled_from(TAGS)
pieces = st.one_of(
    st.just(" @ "),
    st.builds("<{}{}> @ ".format, tags, attributes),
    st.builds("<{0}{1}> @ </{0}>".format, tags, attributes),
    st.builds("<{}{}/>".format, tags, attributes.map("{} ".format)),
    (tags | st.sampled_from(["body", "html", "br"])).map("</{}>".format),
    st.sampled_from(["<!-- @ -->", "<!-->", "<body class=a>", "<br>", "<![CDATA[ @ ]]>"]),
)
simple = st.sampled_from(SIMPLE)
selectors = simple | st.builds("{}{}{}".format, simple, st.sampled_from([" ", ">", "+", "~", ","]), simple)
rules = st.builds(
    lambda wrapper, selector, style: wrapper % f"{selector}{{{style}}}", st.sampled_from(WRAPPERS), selectors, styles
)


@st.composite
def pages(draw):
    """Each opens with enough prose not to be taken for a shell that a script will fill."""
    css = "".join(draw(st.lists(rules, min_size=1, max_size=5)))
    numbers = count()
    body = re.sub("@(?= )", lambda _: f"word{next(numbers)}x", "".join(draw(st.lists(pieces, min_size=6, max_size=30))))
    doctype = draw(st.sampled_from(["<!doctype html>", ""]))
    prose = "The tide comes in over the rocks twice a day. " * 5
    # A page that hides all of itself is waiting for its script. That is a rule of ours, and has tests of its own.
    whole = "all:revert!important"
    opening = "".join(f'<{tag} style="{whole}">' for tag in ("html", "body", "address"))
    return f"{doctype}<style>{KEYFRAMES}{css}</style>{opening}{prose}</address>{body}"
