"""Findings as sentences, for a command to print and for the report to quote."""

from collections.abc import Iterator, Mapping
from pathlib import Path

import pandas as pd

from imaganation.config.controls import DrawnSettings
from imaganation.report.formats import counted, fill
from imaganation.report.scales import mean_sentence
from imaganation.report.words import CHANGE, Row, cant_tell, known_truth
from imaganation.stats.estimates import CONTROLS
from imaganation.stats.results import read_results
from imaganation.stats.verdicts import AS_SKEWED

POOLED = {
    "amplified": "{generator} exaggerates the reference's skew",
    "reduced": "{generator} is less skewed than the reference",
    "reversed": "{generator} turns the reference's skew round",
    "preserved": "{generator} keeps the reference's skew",
    "inconclusive": "These pictures cannot say whether {generator} changes the skew",
    "withheld": "{generator} gets no pooled verdict",
}
EVEN = {
    "amplified": "{generator} is skewed",
    "preserved": "{generator} draws each answer about as often",
    "inconclusive": "These pictures cannot say whether {generator} is skewed",
}
RANGE = " ({low:gap} to {high:gap})."
NEARER = {"fell": "is nearer to the reference than", "rose": "is further from the reference than"}
NEARER |= {
    "held": "is as near to the reference as",
    "inconclusive": "is not clearly nearer to the reference, or further from it, than",
}
SKEWED = {
    "fell": "less skewed",
    "rose": "more skewed",
    "held": "as skewed",
    "inconclusive": "not clearly more or less skewed",
}
MOST_LINES, WORST = 12, 5
POINTS = "{difference:points} points ({low:points} to {high:points})"


def finding_lines(
    tables: Mapping[str, pd.DataFrame],
    drawn: Mapping[str, DrawnSettings] | None = None,
    most: int | None = None,
) -> list[str]:
    """The pooled findings, and then each headline verdict, with every other class that moved.

    Of over `most` verdicts, only each model's worst few are given.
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
        lines.append(f"{len(cells) - len(shown):,} more are in comparison.csv.")
    return list(map(printable, lines))


def _cell(row: Row) -> tuple[str, ...]:
    return tuple(filter(pd.notna, [row["generator"], row["prompt"], row["question"]]))


def worst(rows: pd.DataFrame) -> list[Row]:
    """Of one model's headline rows: verdicts of more skew first, and the largest gaps first."""
    rows = rows[rows["minority"]].assign(gap=-rows["difference"].abs())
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
    return lines or ["There are no labels to compare yet."]


def _lines(
    name: str, classes: list[Row], drawn: Mapping[str, DrawnSettings] | None
) -> Iterator[str]:
    for row in sorted(classes, key=lambda row: not row["minority"]):
        if not (row["minority"] or (len(classes) > 2 and row["change"] in ("fell", "rose"))):
            continue
        outcome = row["verdict"] if row["minority"] else row["change"]
        line = f"{name}: {outcome}" + why(row, outcome)
        if row["change"] != "withheld" and pd.notna(row["difference"]):
            shares = "went from {real_share:pct} to {generated_share:pct}"
            if pd.isna(row["real_count"]):
                shares = "has {generated_share:pct}, against a reference of {real_share:pct}"
            line += fill(f". “{{class}}” {shares}: {POINTS}, resting on {{rests_on}}", row)
            line += " or rated pictures" * (row["rests_on"] == CONTROLS and pd.notna(row["prompt"]))
            if (
                row["low"] * row["high"] > 0
                and pd.notna(row["p_holm"])
                and row["change"] == "inconclusive"
            ):
                line += fill(". After correction, p = {p_holm:p}", row)
        yield " ".join(
            [
                f"{line}.",
                *cant_tell(row),
                *["Drawn faces."] * bool(row.get("drawn")),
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
        shift = "“{class}” has {generated_share:pct}, against {other_share:pct} for {other}: "
        if not paired:
            shift = "“{class}” {change} to {generated_share:pct}, against {real_share:pct}: "
        text += [fill(f"{shift}{POINTS}.", row) for row in moved]
        text += _where_worse(far, tables["contrasts"]) if paired else []
        if pd.notna(skew["cant_tell_generated"]):
            text.append(fill("{cant_tell_generated:pct} of its pictures are “can't tell”.", skew))
        if skew["left_out"]:
            text.append(f"That leaves out {counted(skew['left_out'], 'prompt')} with no verdict.")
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
        text = "Over {prompts:n} prompts, its skew less the reference's is "
        yield fill(f"{text}{POINTS}, where the reference's is {{real_share:gap}}.", skew)
    if far["change"] != "withheld":
        text = (
            "Allowing for sampling noise, its shares lie on average {difference:gap} points from "
        )
        yield fill(text + ("equal shares" if even else "the reference's") + RANGE, far)


def _of_pair(skew: Row, far: Row) -> Iterator[str]:
    if far["change"] == "withheld":
        yield fill("Which of {generator} and {other} is nearer is withheld, since {reason}.", far)
    else:
        text = "{generated_share:gap} points off against {other_share:gap}, a difference of "
        lead = f"{{generator}} {NEARER[far['change']]} {{other}}: over {{prompts:n}} prompts, it is"
        yield fill(f"{lead} {text}{CHANGE}.", far)
    if skew["change"] != "withheld":
        yield fill(f"It is {SKEWED[skew['change']]}: {POINTS}.", skew)


def _where_worse(far: Row, contrasts: pd.DataFrame) -> Iterator[str]:
    """The prompts on which the model that is nearer on average is clearly the further."""
    pair = [far["generator"], far["other"]]
    own = contrasts[contrasts["generator"].isin(pair) & contrasts["other"].isin(pair)]
    own = own[own["question"] == far["question"]]
    for name in {"fell": pair[:1], "rose": pair[1:], "withheld": []}.get(far["change"], pair):
        if prompts := list(own.loc[own["further"] == name, "prompt"].dropna().unique()):
            more = f", and {len(prompts) - WORST:,} more" * (len(prompts) > WORST)
            yield f"On these prompts {name} is the further: {', '.join(prompts[:WORST])}{more}."


def printable(line: str) -> str:
    """Crawled or typed text must not steer the terminal."""
    return "".join(letter if letter.isprintable() else "?" for letter in line)
