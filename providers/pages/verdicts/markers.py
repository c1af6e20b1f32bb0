"""How protection products show themselves. Facts only: `verdicts` applies them."""

from collections.abc import Mapping
from dataclasses import dataclass

from .verdict import VerdictKind

CHALLENGE, BLOCKED = VerdictKind.CHALLENGE, VerdictKind.BLOCKED


@dataclass(frozen=True, slots=True)
class Marker:
    """Every part that is given must be found. All are in lower case."""

    product: str
    kind: VerdictKind | None  # None: the product is there, which is also true of ordinary pages
    header: tuple[str, str] | None = None  # a name, and the start of its value
    status: int | None = None
    title: str | None = None  # the start of it
    markup: tuple[str, ...] = ()  # in the source, and not in the visible text
    text: tuple[str, ...] = ()
    blank: bool = False  # the page shows next to no text


# The first match decides. Headers come first, because they are the products' own word.
MARKERS = (
    Marker("Cloudflare", CHALLENGE, header=("cf-mitigated", "challenge")),
    Marker("AWS WAF", CHALLENGE, header=("x-amzn-waf-action", "challenge")),
    Marker("AWS WAF", CHALLENGE, header=("x-amzn-waf-action", "captcha")),
    Marker("Vercel", CHALLENGE, header=("x-vercel-mitigated", "challenge")),
    Marker("Vercel", BLOCKED, header=("x-vercel-mitigated", "deny")),
    Marker("DataDome", CHALLENGE, header=("x-dd-b", ""), status=403),
    Marker("DataDome", CHALLENGE, header=("x-datadome-cid", ""), status=403),
    Marker("Cloudflare", CHALLENGE, markup=("_cf_chl_opt",)),
    Marker("Cloudflare", BLOCKED, title="attention required! | cloudflare"),
    Marker("Cloudflare", CHALLENGE, title="just a moment..."),
    Marker("AWS WAF", CHALLENGE, markup=("gokuprops",)),
    Marker("Vercel", CHALLENGE, title="vercel security checkpoint"),
    Marker("Anubis", BLOCKED, markup=("/.within.website/x/cmd/anubis/", "reject.webp")),
    Marker("Anubis", CHALLENGE, markup=('id="anubis_challenge"',)),
    Marker("Anubis", CHALLENGE, markup=("/.within.website/x/cmd/anubis/",)),
    Marker("Anubis", CHALLENGE, title="making sure you're not a bot!"),
    Marker("Akamai", BLOCKED, title="access denied", text=("reference #18.",)),
    Marker("Akamai", CHALLENGE, markup=("sec-if-cpt-container",)),
    Marker("Akamai", CHALLENGE, markup=("/_sec/cp_challenge/",)),
    Marker("DataDome", CHALLENGE, markup=("captcha-delivery.com", "var dd")),
    Marker("DataDome", CHALLENGE, text=("please enable js and disable any ad blocker",), blank=True),
    Marker("F5", BLOCKED, title="request rejected", text=("the requested url was rejected",)),
    Marker("F5", CHALLENGE, markup=('window["bobcmn"]', "/tspd/"), blank=True),
    Marker("Imperva", BLOCKED, markup=("incapsula incident id",)),
    Marker("Imperva", BLOCKED, text=("incapsula incident id",), blank=True),
    Marker("Imperva", CHALLENGE, title="pardon our interruption"),
    Marker("Imperva", CHALLENGE, markup=("/_incapsula_resource?cwudnsai=",)),
    Marker("Imperva", CHALLENGE, markup=("_incapsula_resource",), blank=True),
    Marker("HUMAN", CHALLENGE, markup=('id="px-captcha"',)),
    Marker("HUMAN", CHALLENGE, markup=("captcha.px-cdn.net",)),
    Marker("HUMAN", CHALLENGE, title="robot or human?"),
    Marker("DataDome", None, header=("x-datadome", "")),
    Marker("Imperva", None, header=("x-iinfo", "")),
    Marker("Imperva", None, header=("x-cdn", "incapsula")),
    Marker("HUMAN", None, markup=("_pxappid",)),
    Marker("Akamai", None, header=("server", "akamai")),
    Marker("Vercel", None, header=("server", "vercel")),
    Marker("Cloudflare", None, header=("cf-ray", "")),
    Marker("Cloudflare", None, header=("server", "cloudflare")),
)


def markers_among(headers: Mapping[str, str]) -> dict[str, str]:
    """Return the headers that are markers, each cut down to the words of its marker."""
    wanted = sorted(marker.header for marker in MARKERS if marker.header)
    return {name: start for name, start in wanted if name in headers and headers[name].lower().startswith(start)}
