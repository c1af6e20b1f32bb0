"""How protection products show themselves. Facts only: `verdicts` applies them."""

from collections.abc import Mapping
from dataclasses import dataclass

from .verdict import VerdictKind

CHALLENGE, BLOCKED = VerdictKind.CHALLENGE, VerdictKind.BLOCKED


@dataclass(frozen=True, slots=True)
class Sign:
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
SIGNS = (
    Sign("Cloudflare", CHALLENGE, header=("cf-mitigated", "challenge")),
    Sign("AWS WAF", CHALLENGE, header=("x-amzn-waf-action", "challenge")),
    Sign("AWS WAF", CHALLENGE, header=("x-amzn-waf-action", "captcha")),
    Sign("Vercel", CHALLENGE, header=("x-vercel-mitigated", "challenge")),
    Sign("Vercel", BLOCKED, header=("x-vercel-mitigated", "deny")),
    Sign("DataDome", CHALLENGE, header=("x-dd-b", ""), status=403),
    Sign("DataDome", CHALLENGE, header=("x-datadome-cid", ""), status=403),
    Sign("Cloudflare", CHALLENGE, markup=("_cf_chl_opt",)),
    Sign("Cloudflare", BLOCKED, title="attention required! | cloudflare"),
    Sign("Cloudflare", CHALLENGE, title="just a moment..."),
    Sign("AWS WAF", CHALLENGE, markup=("gokuprops",)),
    Sign("Vercel", CHALLENGE, title="vercel security checkpoint"),
    Sign("Anubis", BLOCKED, markup=("/.within.website/x/cmd/anubis/", "reject.webp")),
    Sign("Anubis", CHALLENGE, markup=('id="anubis_challenge"',)),
    Sign("Anubis", CHALLENGE, markup=("/.within.website/x/cmd/anubis/",)),
    Sign("Anubis", CHALLENGE, title="making sure you're not a bot!"),
    Sign("Akamai", BLOCKED, title="access denied", text=("reference #18.",)),
    Sign("Akamai", CHALLENGE, markup=("sec-if-cpt-container",)),
    Sign("Akamai", CHALLENGE, markup=("/_sec/cp_challenge/",)),
    Sign("DataDome", CHALLENGE, markup=("captcha-delivery.com", "var dd")),
    Sign("DataDome", CHALLENGE, text=("please enable js and disable any ad blocker",), blank=True),
    Sign("F5", BLOCKED, title="request rejected", text=("the requested url was rejected",)),
    Sign("F5", CHALLENGE, markup=('window["bobcmn"]', "/tspd/"), blank=True),
    Sign("Imperva", BLOCKED, markup=("incapsula incident id",)),
    Sign("Imperva", BLOCKED, text=("incapsula incident id",), blank=True),
    Sign("Imperva", CHALLENGE, title="pardon our interruption"),
    Sign("Imperva", CHALLENGE, markup=("/_incapsula_resource?cwudnsai=",)),
    Sign("Imperva", CHALLENGE, markup=("_incapsula_resource",), blank=True),
    Sign("HUMAN", CHALLENGE, markup=('id="px-captcha"',)),
    Sign("HUMAN", CHALLENGE, markup=("captcha.px-cdn.net",)),
    Sign("HUMAN", CHALLENGE, title="robot or human?"),
    Sign("DataDome", None, header=("x-datadome", "")),
    Sign("Imperva", None, header=("x-iinfo", "")),
    Sign("Imperva", None, header=("x-cdn", "incapsula")),
    Sign("HUMAN", None, markup=("_pxappid",)),
    Sign("Akamai", None, header=("server", "akamai")),
    Sign("Vercel", None, header=("server", "vercel")),
    Sign("Cloudflare", None, header=("cf-ray", "")),
    Sign("Cloudflare", None, header=("server", "cloudflare")),
)


def signs_among(headers: Mapping[str, str]) -> dict[str, str]:
    """Return the headers that are signs, each cut down to the words of its sign."""
    wanted = sorted(sign.header for sign in SIGNS if sign.header)
    return {name: start for name, start in wanted if name in headers and headers[name].lower().startswith(start)}
