"""The findings of a lens study or a translation, as sentences."""

from collections.abc import Iterator
from typing import Any

from imaganation.report.blocks import Finding
from imaganation.report.formats import counted, fill
from imaganation.tone import findings as found

Summary = dict[str, Any]
MEASURES = {
    "skin": "cheeks, L*",
    "picture": "around the face, L*",
    "hue": "cheeks, hue angle in degrees",
    "skin beyond picture": "cheeks minus the tone curve, L*",
    "distance to target": "distance from the target's mean, L*",
    "gap": "gap: darker minus lighter",
    "gap: picture": "part 1: the tone curve of the whole picture",
    "gap: pull": "part 2: a pull of every face toward the mean",
    "gap: rest": "part 3: the rest, for darker faces only",
    "gap: rest, picture ignored": "check: the rest, ignoring the tone curve",
    "pull share": "check: the share of the way that faces are pulled",
    "gap, grouped by before": "check: the gap, grouped on the first photograph",
}
# Each `{measure/group}` stands for that estimate and its interval, and cites its row.
GROUPS = "Darker faces changed by {skin/darker} and lighter faces by {skin/lighter}. "
SKIN = "The cheeks changed by {skin/all} on average."
PICTURE = "Hair, clothes and background changed by {picture/all}, and the cheeks by {skin/all}."
SENTENCES = {
    found.DARKER_LIGHTENED: GROUPS + "Of the gap between these changes, {gap: rest/all} remains "
    "after allowing for changes to the whole picture, and for a pull of every face toward the mean "
    "tone.",
    found.PULLED: GROUPS + "The lighter faces were themselves drawn toward one tone, and that "
    "pull alone would make a gap of {gap: pull/all}.",
    found.TONE_CURVE: GROUPS + "Dark parts of every picture, skin or not, gained more than light "
    "ones, which alone would make a gap of {gap: picture/all}.",
    found.UNEXPLAINED_GAP: GROUPS + "The gap is {gap/all}, and these pairs do not show its cause.",
    found.WIDER_GAP: GROUPS + "The gap is {gap/all}.",
    found.SKIN_LIGHTER: SKIN,
    found.SKIN_DARKER: SKIN,
    found.PICTURE_BRIGHTER: PICTURE,
    found.PICTURE_DARKER: PICTURE,
}


class _Quoted:
    """Estimates as words, by `measure/group`. It notes the rows that were asked for."""

    def __init__(self, summary: Summary) -> None:
        self.effects = {f"{row['measure']}/{row['group']}": row for row in summary["effects"]}
        self.rows: list[str] = []

    def has(self, key: str) -> bool:
        return self.effects.get(key, {}).get("estimate") is not None

    def fill(self, template: str) -> str:
        first, *parts = template.split("{")
        pieces = (part.split("}") for part in parts)
        return first + "".join(self._quote(key) + rest for key, rest in pieces)

    def _quote(self, key: str) -> str:
        row = self.effects[key]
        self.rows += [row["row"]] * (row["row"] not in self.rows)
        interval = " ({low:+z.1f} to {high:+z.1f})" * (row["low"] is not None)
        return fill("{estimate:+z.1f} L*" + interval, row)


def lost_faces(summary: Summary) -> str:
    lost, each = summary["lost"], ", on average over seeds" * (len(summary["seeds"]) > 1)
    part = f"{lost:,.0f} of {summary['pairs']:,} faces ({lost / summary['pairs']:.0%})"
    return f"{part} could not be measured after the change{each}."


def findings(summary: Summary) -> Iterator[Finding]:
    if not summary["effects"]:
        text = "No pair could be measured. The last table says why."
        if summary["failed_seeds"]:
            text = (
                "In every seed, most translated pictures show no face with a measurable skin "
                "colour. Train for longer."
            )
        yield Finding("Nothing was measured", "withheld", text)
        return
    if summary["lost"]:
        text = (
            f"{lost_faces(summary)} Every interval and finding allows for the possibility that "
            "those faces changed by any amount."
        )
        yield Finding("Faces were lost", "inconclusive", text)
    for code in summary["findings"]:
        quoted = _Quoted(summary)
        text, details = quoted.fill(SENTENCES[code]), []
        if code in (found.SKIN_LIGHTER, found.SKIN_DARKER):
            details = [
                quoted.fill(
                    "After allowing for the change in the whole picture's brightness and contrast, "
                    "the cheeks changed by {skin beyond picture/all}."
                )
                if quoted.has("skin beyond picture/all")
                else "Too little is seen around the faces to say if the whole picture changed."
            ]
        if code == found.PULLED and quoted.has("distance to target/all"):
            moved = "The distance from the target's mean changed by {distance to target/all}."
            details = [quoted.fill(moved)]
        yield Finding(code.capitalize(), "found", text, details, quoted.rows)
    if not summary["findings"]:
        yield _nothing(summary)
    yield from _label_findings(summary)


def _nothing(summary: Summary) -> Finding:
    quoted, margin = _Quoted(summary), summary["margin"]
    text = quoted.fill(SKIN + " The gap between the groups is {gap/all}." * quoted.has("gap/all"))
    if summary["verdict"] == "preserved":
        text += f" Any change in the skin's lightness is shown to be within {margin:g} L*."
        return Finding("No finding", "preserved", text, rows=quoted.rows)
    wide = f"These {counted(summary['analysed'], 'pair')} neither show nor rule out a change of "
    return Finding("No finding", "inconclusive", text, [f"{wide}{margin:g} L*."], quoted.rows)


def _label_findings(summary: Summary) -> Iterator[Finding]:
    """For each question, the answer that gained most."""
    everyone = [row for row in summary["labels"] if row["group"] == "all"]
    for question in dict.fromkeys(row["question"] for row in everyone):
        rows = [row for row in everyone if row["question"] == question]
        row = max(rows, key=lambda row: row["estimate"])
        clear = row["change"] == "rose"
        text = (
            f"Model-labelled '{row['answer']}': {row['before']:.1%} before, and "
            f"{row['after']:.1%} after. These are shares of the {row['faces']:,} faces, among the "
            f"{summary['analysed']:,} that were measured, that got a definite answer every time."
        )
        details = ["Blur and artefacts can move a model's labels as well as features can."] * clear
        details += [f"That is {row['change']}, since {row['reason']}."] * bool(row["reason"])
        verdict = "found" if clear else row["change"]
        yield Finding(f"Answers to '{question}'", verdict, text, details, [row["row"]])
