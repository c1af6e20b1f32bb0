"""`pinned-http cruxible-package`."""

import click

from ..output import emit
from ..requirements import require_extra


@click.command("cruxible-package")
@click.option("--contracts", required=True, metavar="WHEEL", help="The cruxible-provider-web wheel to take them from.")
@click.option("-o", "--output", required=True, metavar="FOLDER", help="Where to put the new wheel.")
def cruxible_package(contracts: str, output: str) -> None:
    """Build the wheel that registers web.fetch and search.web with Cruxible, and print its path."""
    require_extra("cruxible", "cruxible_provider_runtime")
    from ...integrations.cruxible.package import build

    emit(str(build(contracts, output)))
