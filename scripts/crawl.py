from contextlib import ExitStack

from imaganation.crawl import crawl_site
from imaganation.exclusions import Exclusions
from imaganation.files import write_json
from imaganation.study.config.crawl import CrawlSettings
from imaganation.study.config.sites import Site
from imaganation.study.job import job
from imaganation.study.layout import STATE
from imaganation.tables import write_csv

with job() as j, ExitStack() as stack:
    site = j.setting("sites", Site)
    drawn = site.url.startswith("demo:")
    if drawn:
        from imaganation.demo.site import serve_demo

        school = stack.enter_context(serve_demo(site.url))
        site = site.model_copy(update={"url": school.url})
        write_csv(j.out / "truth.csv", school.truth)
    summary = crawl_site(
        site,
        j.setting("crawl", CrawlSettings),
        j.out / "images.parquet",
        work=j.out / "work",
        exclusions=Exclusions.read(),
        drawn=drawn,
        locks=STATE / "hosts",
    )
    write_json(j.out / "summary.json", summary)
