"""What we tell Cruxible that we serve, and under which version of its contracts."""

from typing import NamedTuple

from ...operations.admission import MEDIUM

_SITE = "https://fixture.invalid"


class Claim(NamedTuple):
    provider: str
    classifier: str
    version: int
    digest: str  # of the contract that our outputs are tested against
    endpoints: str
    families: tuple[str, ...]
    served: dict[str, dict[str, object]]  # each selector of buckets, with an input that falls in it


CLAIMS = {
    "web.fetch": Claim(
        "WebFetch", "fetch_bucket", 3, "sha256:f09e1553b05d72a9e58ed3a260417c41992ccd34b2f2541958c5733723ac2121",
        "dynamic:target-from-run-input", ("web.fetch.retrieval.v1", "web.fetch.extraction.v1"),
        {
            "source_kind=static_html;access=*;page_weight=light": {"url": f"{_SITE}/pages/public/light"},
            "source_kind=static_html;access=*;page_weight=medium": {
                "url": f"{_SITE}/pages/public/medium", "max_bytes": MEDIUM,
            },
            "source_kind=api_json;access=*;page_weight=*": {"url": f"{_SITE}/api/tides.json"},
        },
    ),
    # Not `realtime`, since a search engine's dates are too coarse for hours, and not `deep`, since 50 is our limit.
    "search.web": Claim(
        "SearchWeb", "search_bucket", 2, "sha256:fea1d32087a65259d93586a9d582a5112d08f051c59d97e8737d10ad5bc295bb",
        "dynamic:target-from-configuration", ("search.web.instance_answer.v1",),
        {
            f"query_form=*;recency={recency};result_depth={depth}": {"query": "tide pools", "limit": limit, **age}
            for recency, age in (("any_time", {}), ("recent", {"max_age_hours": 2160}))
            for depth, limit in (("shallow", 10), ("standard", 20))
        },
    ),
}  # fmt: skip
