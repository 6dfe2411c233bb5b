"""What a report and the terminal say of the means of age and skin tone."""

from collections.abc import Iterator, Mapping

import pandas as pd

from imaganation.config.scales import SCALES
from imaganation.report.blocks import Table
from imaganation.report.formats import fill
from imaganation.report.words import Row, source_name
from imaganation.stats.estimates import ASSUMPTION

BY_UNIT = {scale.unit: scale for scale in SCALES.values()}
GAP = "{difference:+z.1f} ({low:+z.1f} to {high:+z.1f})"


def mean_sentence(
    tables: Mapping[str, pd.DataFrame], question: str, generator: str, other: str | None = None
) -> Iterator[tuple[str, str]]:
    """The sentence on a generator's mean, or on two generators', and the row that it quotes."""
    if "means" not in tables:
        return
    names = {generator, other} - {None}
    for row in tables["means"].query("question == @question and prompt.isna()").to_dict("records"):
        if {*filter(pd.notna, [row["generator"], row["other"]])} == names:
            yield _sentence(row), row["row"]


def _sentence(row: Row) -> str:
    scale, unchecked = BY_UNIT[row["unit"]], " (unchecked)" * (row["rests_on"] == ASSUMPTION)
    by = f"According to {source_name(row['source'])}{unchecked}, "
    text = f"the mean {scale.noun} of {{generator}}'s faces is {{generated_mean:.1f}} {{unit}}"
    if pd.isna(row["change"]):
        ends = " (interval {generated_low:.1f} to {generated_high:.1f})"
        return by + fill(text + ends * bool(pd.notna(row["generated_low"])) + ".", row)
    base = (
        "{other_mean:.1f} for {other}'s"
        if pd.notna(row["other"])
        else "{real_mean:.1f} for the real ones"
    )
    gap = "The difference is {difference:+z.1f} (interval {low:+z.1f} to {high:+z.1f}), "
    gap = gap if pd.notna(row["low"]) else "There are too few numbers for a test, "
    corrected = " after Holm's correction for multiple tests" * bool(row["low"] * row["high"] > 0)
    outcome = {
        "fell": f"{gap}so {{generator}}'s faces look {scale.lower}.",
        "rose": f"{gap}so {{generator}}'s faces look {scale.higher}.",
        "held": f"{gap}so the means are the same to within {{margin:g}} {{unit}}.",
        "inconclusive": f"{gap}which is inconclusive{corrected}.",
        "withheld": "No conclusion is drawn from this difference, since {reason}.",
    }
    return by + fill(f"{text}, against {base}. {outcome[row['change']]}", row)


def means_table(means: pd.DataFrame, level: str) -> Table:
    names = {"generator": "{generator}", "question": "{question}", "source": "{source}"}
    names |= {"prompt": "{prompt}"} if means["prompt"].count() else {}
    names |= {"against": "{other}"} if means["other"].count() else {}
    own = "{generated_mean:.1f} ({generated_low:.1f} to {generated_high:.1f})"
    columns = {f"mean ({level} interval)": own, "unit": "{unit}", "real": "{real_mean:.1f}"}
    columns |= {"difference": GAP, "change": "{change}", "corrected p": "{p_holm:p}"}
    caption = "The mean on each scale. Rows for single prompts are descriptive, and are not tested."
    return Table("means", caption, means, names | columns, folded=len(means) > 12)
