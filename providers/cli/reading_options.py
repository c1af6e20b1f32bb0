"""The options of the subcommands that read pages."""

from typing import cast

import click

from ..reader.attempts import PlanOptions, Render
from .options import Flags, all_of, max_bytes


class ReadingFlags(Flags, total=False):
    """With those that say how a page is read. They have the names of the options that they set."""

    max_bytes: int | None
    render: Render
    try_variants: bool
    success_selectors: tuple[str, ...]
    select: tuple[str, ...]
    drop: tuple[str, ...]
    whole_page: bool
    images: bool
    links: bool
    styles: bool


shape_options = all_of(
    click.option(
        "--success-selector", "success_selectors", multiple=True, metavar="CSS",
        help="The page is ok only if one of these matches.",
    ),
    click.option("--select", multiple=True, metavar="CSS", help="Read these elements, in place of the main content."),
    click.option("--drop", multiple=True, metavar="CSS", help="Leave these elements out."),
    click.option("--whole-page", is_flag=True, help="Read all of the page, menus too."),
    click.option("--images/--no-images", default=False, help="Whether to keep images. They are left out by default."),
    click.option("--links/--no-links", default=True, help="Whether to keep the links' URLs. They are kept by default."),
    max_bytes,
)  # fmt: skip
reading_options = all_of(
    click.option(
        "--render", type=click.Choice(["never", "always", "auto"]), default="never",
        help="Run the page's JavaScript in Chromium; auto does so if the page needs it.",
    ),
    click.option("--try-variants", is_flag=True, help="If it fails, try with or without www, and the mobile host."),
    shape_options,
    click.option(
        "--styles/--no-styles", default=True,
        help="Whether to fetch linked style sheets, to find hidden text. They are fetched by default.",
    ),
)  # fmt: skip


def reading_from(flags: ReadingFlags) -> PlanOptions:
    return cast(PlanOptions, {name: value for name, value in flags.items() if name in PlanOptions.__optional_keys__})
