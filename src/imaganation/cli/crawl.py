"""`imaganation crawl`: one directory to an image set, or a preview of a study's sites."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import click
from pydantic import ValidationError

from imaganation.cli._options import (
    ANY_FILE,
)
from imaganation.config.crawl import CrawlSettings
from imaganation.config.load import CONFIG, load_config
from imaganation.config.sites import Site, parse_site, read_sites
from imaganation.errors import InputError
from imaganation.exclusions import Exclusions


@click.command("crawl")
@click.argument("url", required=False)
@click.option("--out", type=ANY_FILE, metavar="SET", help="The image set to write.")
@click.option("--contact", metavar="ADDRESS", help="Your e-mail address, for the user agent.")
@click.option("--check", is_flag=True, help="Preview from a few pages, and write nothing.")
@click.option(
    "--browser",
    is_flag=True,
    help="Load the pages in headless Chromium, for sites that need JavaScript.",
)
@click.option("--photos", metavar="CSS", help="A CSS selector for the portraits.")
@click.option("--profiles", metavar="CSS", help="A CSS selector for links to people's pages.")
@click.option("--next-page", metavar="CSS", help="A CSS selector for links to further pages.")
@click.option("--max-pages", metavar="N", help="The most pages to read.")
def command(
    url: str | None, out: Path | None, contact: str | None, check: bool, **columns: Any
) -> None:
    """Crawl a faculty directory for its portraits.

    With --check and no URL, preview every site of the study in this folder. A crawl that was
    interrupted resumes when it is run again.
    """
    if url is None and (not check or any(columns.values())):
        raise click.UsageError("Give a URL, or --check alone to preview the study's sites.")
    if out is None and not check:
        raise click.UsageError("Give --out SET, or --check for a preview.")
    settings, sheet = _study(contact, required=url is None)
    if url is None:
        if sheet is None:
            raise InputError(f"{CONFIG}: this study has no `images.sites`, so nothing is crawled.")
        sites = [site for site in read_sites(sheet) if site.name not in settings.skip]
    else:
        cells = {column: str(value) for column, value in columns.items() if value}
        sites = [parse_site(cells | {"url": url.strip()}, "crawl")]
    if check:
        _check(sites, settings)
    elif out is not None:
        _crawl(sites[0], settings, out)


def _study(contact: str | None, *, required: bool) -> tuple[CrawlSettings, Path | None]:
    """The settings of the study in this folder, if it is one, and its sheet of sites."""
    settings, sheet = CrawlSettings(), None
    if required or (CONFIG.exists() and Path("Snakefile").exists()):
        config = load_config(CONFIG)
        settings = config.crawl
        sheet = Path(config.images.sites).expanduser() if config.images.sites else None
    try:
        given = {} if contact is None else {"contact": contact.strip().removeprefix("mailto:")}
        return CrawlSettings.model_validate(settings.model_dump() | given), sheet
    except ValidationError:
        raise InputError(f"--contact: {contact!r} is no e-mail address or web page.") from None


@contextmanager
def _served(site: Site) -> Iterator[Site]:
    if not site.url.startswith("demo:"):
        yield site
        return
    from imaganation.demo.site import serve_demo

    with serve_demo(site.url) as demo:
        yield site.model_copy(update={"url": demo.url})


def _crawl(site: Site, settings: CrawlSettings, out: Path) -> None:
    from imaganation.crawl import SiteFailed, crawl_site
    from imaganation.imageset.private import private_path
    from imaganation.outputs import own_output

    work = out.with_suffix(".private.work")
    drawn = site.url.startswith("demo:")
    names = [out.name, private_path(out).name]
    with own_output(out.parent, f"crawl --out {out.name}", names) as draft, _served(site) as live:
        try:
            summary = crawl_site(
                live,
                settings,
                draft / out.name,
                work=work,
                exclusions=Exclusions.read(),
                drawn=drawn,
            )
        except SiteFailed as error:
            raise click.ClickException(f"{site.url} failed: {error.why}.") from None
    kind = "drawn portraits" if drawn else "portraits"
    click.echo(
        f"{summary['images']} {kind} of {summary['people']} people, from {summary['pages']} "
        f"pages, are in {out}. Their addresses are in {private_path(out)}."
    )
    _echo_details(summary)


def _check(sites: list[Site], settings: CrawlSettings) -> None:
    from imaganation.crawl import SiteFailed, check_site

    failed = []
    for site in sites:
        try:
            with _served(site) as live:
                found = check_site(live, settings, Exclusions.read())
        except SiteFailed as error:
            failed.append(site.name)
            click.echo(f"{site.shown}: failed: {error.why}.")
            continue
        more = ", and the list goes on" * bool(found["more_lists"])
        click.echo(
            f"{site.shown}: {found['people']} people on {found['lists']} list pages{more}. "
            f"Of {found['tried']} tried, {found['images']} have a portrait, typically "
            f"{found['median_side']} pixels on its shorter side."
        )
        _echo_details(found)
    if failed:
        raise click.ClickException(
            f"{len(failed)} of {len(sites)} sites failed. Mend their rows, or go on without them: "
            f"set `crawl.skip` to [{', '.join([*settings.skip, *failed])}]."
        )


def _echo_details(summary: dict[str, Any]) -> None:
    for reason, count in summary["dropped"].items():
        click.echo(f"  left out, {reason}: {count}")
    for warning in summary["warnings"]:
        click.echo(f"  warning: {warning}")
