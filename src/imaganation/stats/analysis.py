"""Every table of a study, from its face-free evidence."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import pandas as pd

from imaganation.config.questions import Question
from imaganation.config.stats import StatsSettings
from imaganation.faces import read_outcomes
from imaganation.imageset import read_members
from imaganation.labels.agreement import consensus_curves, rater_agreement, source_agreement
from imaganation.labels.records import read_groups
from imaganation.stats import groups, shares
from imaganation.stats.evidence import Evidence, as_given, in_canonical_order, with_codes
from imaganation.stats.findings import findings_of
from imaganation.stats.observations import Given, Observations
from imaganation.stats.paper import paper_rows
from imaganation.stats.quality_gaps import quality_gaps, quality_means
from imaganation.stats.results import TableRows, read_results, write_analysis
from imaganation.stats.self_checks import self_checks
from imaganation.votes import SCORE_COLUMNS, make_votes, read_labels, read_scores, read_votes


def analyse(
    evidence: Evidence, questions: Mapping[str, Question], settings: StatsSettings, out: Path
) -> None:
    """Write `comparison.csv`, `metrics.json` and the other tables in the folder `out`.

    A table for which there is no evidence yet is written with no rows.
    """
    members, labels = read_members(evidence.members), read_labels(evidence.labels)
    votes = read_votes(evidence.votes) if evidence.votes else make_votes([])
    labels, votes = (table[table["question"].isin(list(questions))] for table in (labels, votes))
    scores = (
        read_scores(evidence.scores) if evidence.scores else pd.DataFrame(columns=SCORE_COLUMNS)
    )
    members, labels, votes, scores = in_canonical_order(members, labels, votes, scores)
    observed = [
        Observations.of(
            with_codes(members, labels, name, one.answers, scores),
            name,
            one.answers,
            votes[votes["question"] == name],
        )
        for name, one in questions.items()
    ]
    observed = [
        replace(seen, validated=question.is_gender, scale=question.on_scale)
        for seen, question in zip(observed, questions.values(), strict=True)
    ]
    stored = json.loads(evidence.reference.read_bytes())["shares"] if evidence.reference else {}
    given = {name: as_given(own) for name, own in stored.items()}
    outcomes = read_outcomes(evidence.outcomes) if evidence.outcomes else None
    recorded, alpha = read_groups(evidence.groups) if evidence.groups else None, settings.alpha
    tables = tables_of(observed, settings, given) | {
        "controls": [row for seen in observed for row in self_checks(seen, settings)],
        "true_shares": [row for seen in observed for row in shares.true_shares(seen, alpha)],
        "accuracy": [row for seen in observed for row in shares.accuracy(seen, alpha)],
        "snapshots": [row for seen in observed for row in shares.snapshot_shares(seen, settings)],
        "by_group": [row for seen in observed for row in groups.by_group(seen, alpha)],
        "funnel": groups.funnel(observed, outcomes, recorded, alpha),
        "outcomes": [] if outcomes is None else groups.outcome_counts(outcomes),
        "consensus": consensus_curves(votes, members).rename(columns={"answer": "class"}),
        "rater_agreement": rater_agreement(votes, members),
        "source_agreement": source_agreement(labels, members),
        "paper": paper_rows(),
    }
    if evidence.quality:
        tables |= (quality := read_results(evidence.quality))
        by_seed = quality["quality_seeds"][
            quality["quality_seeds"]["question"].isin(list(questions))
        ]
        minorities = {
            row["question"]: row["class"]
            for row in pd.DataFrame(tables.get("comparison")).to_dict("records")
            if row["minority"]
        }
        tables |= {"quality_seeds": by_seed, "quality": quality_means(by_seed, minorities)}
        tables["quality_gaps"] = quality_gaps(by_seed, minorities, alpha)
    write_analysis(out, tables, drawn=evidence.drawn)


def tables_of(
    observed: Sequence[Observations], settings: StatsSettings, given: Mapping[str, Given]
) -> dict[str, TableRows]:
    """Those that need nothing but labels."""
    return {
        **findings_of(observed, settings, given),
        "sets": shares.set_sizes(observed[0], settings.alpha),
        "shares": [row for seen in observed for row in shares.label_shares(seen, settings.alpha)],
        "pictures": shares.pictures(observed, given),
    }
