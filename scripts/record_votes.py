from imaganation.labels.records import record_votes
from imaganation.study.job import job

with job() as j:
    record_votes(
        [*j.supplied("metadata"), *(crawl / "truth.csv" for crawl in j.paths("truth"))],
        j.path("real"),
        j.paths("origins"),
        j.questions(),
        votes=j.out / "votes.parquet",
        groups=j.out / "groups.parquet",
    )
