"""What a reader must know before trusting the findings, and what the study still lacks."""

from collections.abc import Iterator

from imaganation.labels.people.ballots import PROGRAM
from imaganation.report.blocks import Block, Bullets, Heading, Section
from imaganation.report.formats import counted, fill, listed
from imaganation.report.inputs import Results
from imaganation.stats.comparison import RATE
from imaganation.votes import PEOPLE


def cautions(results: Results) -> Iterator[str]:
    for primary in results.setting("stats.primary") or []:
        sources = results.where("comparison", question=primary["question"])["source"].unique()
        if len(sources) and primary.get("source") not in (None, *sources):
            yield (
                f"A primary comparison of {primary['question']} was not tested: it names the "
                f"source “{primary['source']}”, and the study has {listed(sources)}."
            )
        elif len(sources) and not results.rows(
            "comparison", question=primary["question"], status="primary"
        ):
            yield (
                f"The primary comparison of {primary['question']} is not tested yet. Measured skin "
                "tone is used for a primary comparison only if its entry in `stats.primary` names "
                "tone as the `source`."
            )
    for table in (table for table in results.metadata if table["unmatched"]):
        yield fill("{unmatched:n} of the metadata's {rows:n} rows match no image.", table)
    yield from results.inputs.unlabelled
    if loose := results.people.get("loose"):
        yield (
            f"{loose:,} votes are not counted, because they are about pictures that are in none of "
            "the study's sets."
        )
    for name, count in (
        results.people.get("reworded", {}).items() if results.inputs.is_audit else []
    ):
        yield (
            f"{count:,} ratings of {name} are set aside, because they were given to another "
            "wording or to other answers. They count again if you change that back."
        )
    sittings = results.people.get("sittings", {})
    for question, sitting in sittings.items():
        if sitting["labels"] < sitting["asked_for"]:
            yield (
                f"The rating of {question} stopped early, after {sitting['labels']:,} of the "
                f"{sitting['asked_for']:,} pictures that were asked for. Run `imaganation "
                "annotate` to continue rating."
            )
    if doubtful := results.people.get("left_out", {}).get(PROGRAM):
        yield (
            f"{doubtful:,} votes are not counted, because they look like the output of a program. "
            "Say who gave them with `imaganation import-votes FILE --by people`, or with `--by "
            "program`."
        )
    unchecked = results.people.get("sources", {}).get(PEOPLE, {}).get("unchecked", 0)
    unchecked -= max((one["authors"] + one["colleagues"] for one in sittings.values()), default=0)
    if unchecked > 0:
        yield (
            f"The votes of {counted(unchecked, 'rater')} came with no attention check. The report "
            "assumes that people cast these votes."
        )
    for row in results.rows("likeness", collapsed=True):
        yield fill(
            "Seed {seed} of {generator} has collapsed: its samples are only {diversity:.0%} as "
            "varied as real faces (row {row}). This seed still counts in the findings.",
            row,
        )
    for (generator, seed), training in results.training.items():
        flags = set(training["flags"])
        if not results.where("likeness", generator=generator, seed=seed, collapsed=True).empty:
            flags.discard("collapsed")
        if flags:
            yield (
                f"Seed {seed} of {generator} was flagged in training as {listed(sorted(flags))}. "
                "This seed still counts in the findings."
            )
    for row in results.rows("sets", role="generated") if results.has_crops else []:
        (whole,) = results.rows("sets", role="generated", generator=row["generator"], seed=None)
        if row["face_rate"] < results.stats["min_face_rate"] <= whole["face_rate"]:
            text = "Seed {seed} of {generator} has a face in only {face_rate:pct} of its samples"
            yield fill(text + " (row {row}).", row)
    for row in results.rows("likeness"):
        if row["copies"]:
            text = "Seed {seed} of {generator}: {copies:n} of {images:n} samples nearly copy"
            yield fill(text + " a real face (row {row}).", row)
    for row in results.rows("controls", passed=False):
        if row["control"] == "held-out":
            text = (
                "A check failed for {question}. Two random halves of the real faces should not "
                "differ, but the labels from “{source}” showed a difference"
            )
            yield fill(
                text + " in {rate:.0%} of tries (row {row}). A change found with these labels may "
                "be a false alarm.",
                row,
            )
        elif row["control"] == "planted":
            text = (
                "A check failed for {question}. When minority faces were removed on purpose from "
                "one half of the real set, the labels from “{source}” showed the change in only"
            )
            yield fill(
                text + " {rate:.0%} of tries (row {row}). Either there are too few real faces or "
                "the labels are poor, so a change that a generator makes may also be missed.",
                row,
            )
    for crawl in results.inputs.crawls:
        yield from (f"The crawl of {crawl['site']}: {text}" for text in crawl["warnings"])
    if results.inputs.skipped:
        yield f"The study went on without these sites: {listed(results.inputs.skipped)}."


def missing(results: Results) -> Section:
    blocks: list[Block] = []
    # A panel is no more than an option until its first vote is in, or a finding waits for it.
    remedies = results.where("comparison", headline=True)["remedy"]
    waiting = remedies.eq(RATE).any() or remedies.empty
    begun = results.people.get("sources", {}).get(PEOPLE) or results.people.get("reworded")
    if results.people.get("advice") and (waiting or begun) and not results.inputs.is_audit:
        blocks += [Heading("Votes from people"), results.people["advice"]]
    needs = {
        name: probe["message"]
        for name, probe in results.probes.items()
        if probe["message"] and not (probe.get("zero_shot") or results.inputs.is_audit)
    }
    if needs:
        lines = [f"{name}: {message}" for name, message in needs.items()]
        blocks += [Heading("Labels for the local labeller"), Bullets(lines)]
    unanswered = [
        name
        for name in results.inputs.questions
        if results.where("comparison", question=name).empty
    ]
    if unanswered and results.generators:
        blocks.insert(
            0,
            f"No source has yet labelled both real and generated faces for {listed(unanswered)}. "
            "Collect votes with “imaganation annotate”, or give a metadata column that labels "
            "some of the real images. Then run the study again; nothing is retrained.",
        )
    if not results.generators:
        blocks.insert(0, "The study has no generator, so this report describes the real set only.")
    return Section("What is missing", blocks)
