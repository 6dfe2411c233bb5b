"""Findings as sentences, for a command to print and for the report to quote."""

from collections.abc import Iterator, Mapping
from pathlib import Path

import pandas as pd

from imaganation.config.controls import DrawnSettings
from imaganation.report.formats import counted, fill
from imaganation.report.glossary import meanings
from imaganation.report.scales import mean_sentence
from imaganation.report.words import Row, cant_tell, known_truth
from imaganation.stats.estimates import ASSUMPTION, CONTROLS
from imaganation.stats.results import read_results
from imaganation.stats.verdicts import AS_SKEWED

POOLED = {
    "amplified": "{generator} exaggerates the reference's skew",
    "reduced": "{generator} is less skewed than the reference",
    "reversed": "{generator} reverses the reference's skew",
    "preserved": "{generator} keeps the reference's skew",
    "inconclusive": "These pictures cannot say whether {generator} changes the skew",
    "withheld": "{generator} gets no overall verdict",
}
EVEN = {
    "amplified": "{generator} is skewed",
    "preserved": "{generator} draws all the groups about equally often",
    "inconclusive": "These pictures cannot say whether {generator} is skewed",
}
RANGE = " (interval {low:gap} to {high:gap})."
NEARER = {"fell": "is nearer to the reference than", "rose": "is further from the reference than"}
NEARER |= {
    "held": "is as near to the reference as",
    "inconclusive": "is not clearly nearer to the reference, or further from it, than",
}
SKEWED = {
    "fell": "less skewed",
    "rose": "more skewed",
    "held": "equally skewed",
    "inconclusive": "not clearly more or less skewed",
}
NO_LABELS = "There are no labels to compare yet. The report says what is missing."
MOST_LINES, WORST = 12, 5
POINTS = "{difference:points} points (interval {low:points} to {high:points})"


def finding_lines(
    tables: Mapping[str, pd.DataFrame],
    drawn: Mapping[str, DrawnSettings] | None = None,
    most: int | None = None,
) -> list[str]:
    """The pooled findings, and then each headline verdict, with every other class that moved.

    Of over `most` verdicts, only each model's worst few are given. The last line defines the
    verdicts that are shown.
    """
    rows = tables["comparison"].query("headline")
    cells: dict[tuple[str, ...], list[Row]] = {}
    for row in rows.to_dict("records"):
        cells.setdefault(_cell(row), []).append(row)
    shown = list(cells)
    if most and len(cells) > most:
        ranked = [
            list(map(_cell, worst(own))) for _, own in rows.groupby(["generator", "question"])
        ]
        each = max(most // len(ranked), 1)
        shown = [names for own in ranked for names in own[:each]]
    several = rows["question"].nunique() > 1
    lines = [
        f"{row['question']}: " * several + " ".join(text)
        for row, text, _ in (pooled_sentences(tables) if "pooled" in tables else [])
    ]
    for names in shown:
        own = list(_lines(", ".join(names), cells[names], drawn))
        means = mean_sentence(tables, names[1], names[0]) if len(names) == 2 else []
        lines += [" ".join([own[0], *(text for text, _ in means)]), *own[1:]]
    if len(cells) > len(shown):
        lines.append(f"{len(cells) - len(shown):,} more verdicts are in comparison.csv.")
    verdicts = [row["verdict"] for names in shown for row in cells[names] if row["minority"]]
    if defined := meanings(verdicts, by_prompt=bool(rows["prompt"].count())):
        lines.append(" ".join(defined))
    return list(map(printable, lines))


def _cell(row: Row) -> tuple[str, ...]:
    return tuple(filter(pd.notna, [row["generator"], row["prompt"], row["question"]]))


def worst(rows: pd.DataFrame) -> list[Row]:
    """Of one model's headline rows: verdicts of more skew first, and the largest gaps first.

    Each prompt is given by the class that moved most.
    """
    cell = ["generator", "question", "prompt"]
    rows = rows.assign(
        verdict=rows.groupby(cell, dropna=False)["verdict"].transform("first"),
        unmoved=~rows["change"].isin(["fell", "rose"]),
        gap=-rows["difference"].abs().round(9),
        other=~rows["minority"],
    )
    rows = rows.sort_values(["unmoved", "gap", "other"]).drop_duplicates(cell).sort_index()
    ranks = {"amplified": 0, "reversed": 0, "reduced": 1, "withheld": 3}
    rows = rows.assign(rank=rows["verdict"].map(ranks).fillna(2))
    return list(rows.sort_values(["rank", "gap"], kind="stable")[:WORST].to_dict("records"))


def published_lines(
    published: Mapping[str, str], drawn: Mapping[str, DrawnSettings], most: int | None = None
) -> list[str]:
    """Those of a study, from its plan's stable names."""
    folder = Path(published["comparison.csv"]).parent
    lines = finding_lines(
        read_results(folder, "comparison", "pooled", "contrasts", "means"), drawn, most
    )
    return lines or [NO_LABELS]


def _lines(
    name: str, classes: list[Row], drawn: Mapping[str, DrawnSettings] | None
) -> Iterator[str]:
    moved = [row for row in classes if len(classes) > 2 and row["change"] in ("fell", "rose")]
    for row in [row for row in classes if row["minority"]] + [
        r for r in moved if not r["minority"]
    ]:
        outcome = row["verdict"] if row["minority"] else row["change"]
        line = f"{name}: {outcome}" + why(row, outcome)
        # Where only other classes moved, their lines say what the verdict rests on.
        idle = bool(moved) and row["change"] not in ("fell", "rose")
        if "withheld" not in (outcome, row["change"]) and not idle and pd.notna(row["difference"]):
            shares = (
                "went from {real_share:pct} of the real pictures to {generated_share:pct} of the "
                "generated pictures"
            )
            if pd.isna(row["real_count"]):
                shares = (
                    "is {generated_share:pct} of the pictures, against a reference of "
                    "{real_share:pct}"
                )
            line += fill(f". “{{class}}” {shares}, a difference of {POINTS}.", row)
            line += f" The result rests on {row['rests_on']}"
            line += " (that the labels are right)" * (row["rests_on"] == ASSUMPTION)
            line += " or rated pictures" * (row["rests_on"] == CONTROLS and pd.notna(row["prompt"]))
            if (
                row["low"] * row["high"] > 0
                and pd.notna(row["p_holm"])
                and row["change"] == "inconclusive"
            ):
                line += fill(". After Holm's correction for multiple tests, p = {p_holm:p}", row)
        yield " ".join(
            [
                f"{line}.",
                *cant_tell(row),
                *["The faces are drawn by a program."] * bool(row.get("drawn")),
                *known_truth(row, drawn),
            ]
        )


def why(row: Row, outcome: str) -> str:
    link = {"withheld": "since", "inconclusive": "since", "reduced": "though"}.get(outcome)
    return f", {link} {row['reason']}" if link and pd.notna(row["reason"]) else ""


def pooled_sentences(
    tables: Mapping[str, pd.DataFrame],
) -> Iterator[tuple[Row, list[str], list[str]]]:
    """For each model or pair of models: its leading row, its sentences, and the rows they quote."""
    names, pooled = ["question", "generator", "other"], tables["pooled"]
    for _, part in pooled.dropna(subset="measure").groupby(names, dropna=False, sort=False):
        rows = part.to_dict("records")
        skew, shifts, far, paired = rows[0], rows[1:-1], rows[-1], pd.notna(rows[0]["other"])
        # Of two classes, the one that fell says it all.
        moved = [row for row in shifts if row["change"] in ("fell", "rose")[: len(shifts) - 1]]
        text = list(_of_pair(skew, far) if paired else _of_model(skew, far))
        shift = (
            "“{class}” is {generated_share:pct} of {generator}'s pictures, against "
            "{other_share:pct} for {other}, a difference of "
        )
        if not paired:
            shift = (
                "“{class}” {change} to {generated_share:pct}, against {real_share:pct} in the "
                "reference, a difference of "
            )
        text += [fill(f"{shift}{POINTS}.", row) for row in moved]
        text += _where_worse(far, tables["contrasts"]) if paired else []
        if pd.notna(skew["cant_tell_generated"]):
            unsure = "{cant_tell_generated:pct} of {generator}'s pictures are “can't tell”."
            text.append(fill(unsure, skew))
        if skew["left_out"]:
            text.append(
                f"These averages leave out {counted(skew['left_out'], 'prompt')} with no verdict."
            )
        other = skew["other"] if paired else None
        means = dict(mean_sentence(tables, skew["question"], skew["generator"], other))
        ids = [*{row["row"]: 0 for row in [skew, far, *moved]}, *means.values()]
        yield far if paired else skew, [*text, *means], ids


def _of_model(skew: Row, far: Row) -> Iterator[str]:
    """With few pictures a prompt, a distance is known only from below."""
    verdict, even = (
        skew["verdict"],
        skew["real_share"] < 1e-9 and abs(skew["high"] - far["high"]) < 1e-9,
    )
    opening = (EVEN if even else {}).get(verdict, POOLED[verdict])
    if skew["reason"] == AS_SKEWED:
        yield fill("{generator} is as skewed as the reference, but not in the same way.", skew)
    else:
        yield fill(opening, skew) + f"{why(skew, verdict)}."
    if verdict != "withheld" and not even:
        text = "Averaged over {prompts:n} prompts, the model's skew minus the reference's skew is "
        yield fill(f"{text}{POINTS}. The reference's own skew is {{real_share:gap}} points.", skew)
    if far["change"] != "withheld":
        text = (
            "Allowing for sampling noise, the model's shares lie on average {difference:gap} "
            "points from "
        )
        yield fill(text + ("equal shares" if even else "the reference's") + RANGE, far)


def _of_pair(skew: Row, far: Row) -> Iterator[str]:
    if far["change"] == "withheld":
        yield fill(
            "The verdict on whether {generator} or {other} is nearer to the reference is withheld, "
            "since {reason}.",
            far,
        )
    else:
        text = (
            "{generated_share:gap} points from the reference and {other} is {other_share:gap} "
            "points from it, a difference of "
        )
        lead = (
            f"{{generator}} {NEARER[far['change']]} {{other}}. Averaged over {{prompts:n}} "
            f"prompts, {{generator}} is"
        )
        yield fill(f"{lead} {text}{POINTS}.", far)
    if skew["change"] != "withheld":
        yield fill(
            f"Compared with {{other}}, {{generator}} is {SKEWED[skew['change']]}: the difference "
            f"in skew is {POINTS}.",
            skew,
        )


def _where_worse(far: Row, contrasts: pd.DataFrame) -> Iterator[str]:
    """The prompts on which the model that is nearer on average is clearly the further."""
    pair = [far["generator"], far["other"]]
    own = contrasts[contrasts["generator"].isin(pair) & contrasts["other"].isin(pair)]
    own = own[own["question"] == far["question"]]
    for name in {"fell": pair[:1], "rose": pair[1:], "withheld": []}.get(far["change"], pair):
        if prompts := list(own.loc[own["further"] == name, "prompt"].dropna().unique()):
            more = f", and {len(prompts) - WORST:,} more" * (len(prompts) > WORST)
            yield (
                f"On these prompts, {name} is further from the reference than the other model: "
                f"{', '.join(prompts[:WORST])}{more}."
            )


def printable(line: str) -> str:
    """Crawled or typed text must not steer the terminal."""
    return "".join(letter if letter.isprintable() else "?" for letter in line)
