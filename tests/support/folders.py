"""Crawling into a folder, in this process and on a fake network."""

import json
from dataclasses import dataclass, field

from pinned_providers.batch.mirror.report import Listener
from pinned_providers.session.blocking import ExposedSession


@dataclass
class Told(Listener):
    scopes: list = field(default_factory=list)
    warnings: list = field(default_factory=list)
    changes: dict = field(default_factory=dict)  # by URL
    reasons: set = field(default_factory=set)
    summary: object = None

    def scope(self, words):
        self.scopes.append(words)

    def warning(self, words):
        self.warnings.append(words)

    def settled(self, entry):
        self.changes[entry.item.url] = entry.facts.change
        self.reasons.add(entry.facts.reason)


def crawl_into(folder, network, url, session=(), **options):
    told = Told()
    with ExposedSession(network=network, isolate=False, **dict(session)) as web:
        _, told.summary = web._mirror(url, folder, {"pace": 0, **options}, told)
    return told


def pages_in(folder):
    """By name, less the host's folder."""
    return {"/".join(path.relative_to(folder).parts[1:]): path.read_text() for path in folder.rglob("*.md")}


def index_of(folder):
    return {line["url"]: line for line in map(json.loads, (folder / "index.jsonl").read_text().splitlines())}
