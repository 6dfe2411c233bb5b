"""Every comparison, by every source."""

from collections.abc import Iterator

import altair as alt
import pandas as pd

from imaganation.report import charts
from imaganation.report.blocks import Bullets, Figure, Section, Table
from imaganation.report.glossary import VERDICTS, meanings, table_terms
from imaganation.report.inputs import Results
from imaganation.report.scales import means_table
from imaganation.report.words import CHANGE, NAMES, SHARE


def comparisons(results: Results) -> Section:
    table, minority = results["comparison"], results.where("comparison", minority=True)
    change = {f"change in points ({results.level} interval)": CHANGE}
    shares = {"real": "{real_share:pct}", "generated": "{generated_share:pct}"}
    names = NAMES | ({"prompt": "{prompt}"} if results.by_prompt else {})
    leading = names | {"verdict": "{verdict}"}
    if results.by_prompt:
        # The worst come first, and on a phone the verdict must be in view.
        minority = minority.assign(gap=-minority["difference"].abs())
        minority = minority.sort_values(["generator", "gap"], kind="stable").drop(columns="gap")
        leading = {"prompt": "{prompt}", "verdict": "{verdict}"} | NAMES
    best = results.where("comparison", headline=True)
    if table.empty:
        return Section("All comparisons", [])
    return Section(
        "All comparisons",
        [
            "Shares are of the faces that got a definite answer. With several seeds, the intervals "
            "allow for differences between training runs. The paper's z-test does not, so its "
            "p-values are often too small.",
            Bullets(meanings(VERDICTS, by_prompt=results.by_prompt)),
            table_terms(by_prompt=results.by_prompt),
            *([] if results.by_prompt else _sources(results)),
            Table(
                "verdicts",
                "The minority's share of the real and the generated pictures, according to each "
                "source of labels.",
                minority,
                leading | shares | change | {"p": "{p:p}", "Holm's p": "{p_holm:p}"},
            ),
            means_table(results["means"], results.level),
            Table(
                "classes",
                "Every class's share of the pictures with a definite answer, according to the "
                "source that the findings use.",
                best
                if len(best) > 2 * best["minority"].sum() or not results.by_prompt
                else best[:0],
                names | {"change": "{change}"} | shares | change | {"Holm's p": "{p_holm:p}"},
                folded=True,
            ),
            Table(
                "verdict-details",
                "What each verdict rests on. Standard deviations (SD) and margins are in points. "
                "The test for equivalence asks whether the change is within the margin.",
                minority,
                names
                | {"rests on": "{rests_on}", "reason": "{reason}", "remedy": "{remedy}"}
                | {"status": "{status}", "seeds": "{seeds}", "SD of seeds": "{seed_sd:gap}"}
                | {"SD from raters": "{rater_sd:gap}", "margin": "{margin:gap}"}
                | {
                    "p for equivalence": "{p_equivalence:p}",
                    "that p after Holm": "{p_equivalence_holm:p}",
                }
                | {"seeds needed": "{seeds_needed}"},
                folded=True,
            ),
            Table(
                "z-tests",
                "The paper's one-tailed z-test for every class. The counts are uncorrected, "
                "include “can't tell”, and add up all seeds.",
                results.where("comparison", method="counted").dropna(subset="z"),
                names
                | {side: f"{{{side}_count:n}} of {{{side}_labelled:n}}" for side in shares}
                | {"z": "{z:.2f}", "p for a fall": "{z_p:p}", "p for a rise": "{z_p_rise:p}"},
                folded=True,
            ),
            Table(
                "seeds",
                "The minority's share of each seed's samples, according to each source of labels.",
                results["seeds"],
                names | {"seed": "{seed}", f"share ({results.level} interval)": SHARE},
                folded=True,
            ),
        ],
    )


def _sources(results: Results) -> Iterator[Figure]:
    for question, rows in results.where("comparison", minority=True).groupby(
        "question", sort=False
    ):
        if (rows["difference"].notna() & (rows["verdict"] != "withheld")).any():
            caption = (
                "The change in the minority's share according to each source of labels, with "
                f"{results.level} intervals. Only a source with “corrected” or “+” in its name is "
                "adjusted for labelling errors."
            )
            yield Figure(f"changes-{question}", caption, changes_chart(rows))


def changes_chart(minority: pd.DataFrame) -> alt.LayerChart | alt.FacetChart:
    """From the comparison's rows on one question's minority. What is withheld is not drawn."""
    title = ": ".join(minority[["question", "class"]].iloc[0]) if len(minority) else "No labels"
    rows = minority[minority["difference"].notna() & (minority["verdict"] != "withheld")]
    if rows.empty:
        return alt.layer(alt.Chart({"values": []}).mark_point(), title=f"{title}, withheld")
    axis = "Generated minus real, in points"
    return charts.intervals(
        rows,
        "generator",
        "difference",
        title,
        axis,
        by="source",
        axis=charts.POINTS,
        zero_line=True,
    )


def between_generators(results: Results) -> Section:
    table = results["contrasts"]
    columns = {"generator": "{generator}", "against": "{other}", "answer": NAMES["answer"]}
    columns |= {"prompt": "{prompt}"} if results.by_prompt else {}
    columns |= {"its share": "{share:pct}", "the other's": "{other_share:pct}"}
    columns |= {
        f"difference in points ({results.level} interval)": CHANGE,
        "Holm's p": "{p_holm:p}",
    }
    caption = (
        "Each generator's share minus the other generator's, according to the best source of "
        "labels that both have."
    )
    return Section(
        "One generator against another",
        [
            Table("contrasts", caption, shown(table), columns | {"its share is": "{outcome}"}),
            *_reasons(table),
        ],
    )


def shown(table: pd.DataFrame) -> pd.DataFrame:
    """Contrasts, with their `change` in words that compare."""
    words = {"fell": "lower", "rose": "higher", "held": "the same", "inconclusive": "not clear"}
    return table.assign(outcome=table["change"].replace(words))


def _reasons(table: pd.DataFrame) -> Iterator[str]:
    for reason in table.loc[table["change"] == "withheld", "reason"].unique():
        yield f"A result is withheld where {reason}."


def two_attributes(results: Results) -> Section:
    inside, both = results["within"], results["intersections"]
    columns = {
        "source": "{source}",
        "real": "{real_share:pct}",
        "generated": "{generated_share:pct}",
    }
    columns |= {f"change in points ({results.level} interval)": CHANGE, "change": "{change}"}
    names = {"generator": "{generator}", "answer": NAMES["answer"]}
    other = "{other_question}: {other_class} ({other})"
    if results.by_prompt:
        caption = (
            "Each pair of answers as a share of all of a model's pictures. A reference has shares "
            "for each question separately and none for pairs of answers, so these shares are not "
            "tested."
        )
        share = "{generated_share:pct} ({generated_low:pct} to {generated_high:pct})"
        columns = {"and": other, f"share ({results.level} interval)": share, "source": "{source}"}
        return Section(
            "Two attributes at once", [Table("intersections", caption, both, names | columns)]
        )
    if inside.empty and both.empty:
        why = "No two questions have enough labels on the same faces to be analysed together."
        return Section("Who exactly is lost", [why] * (len(results.inputs.questions) > 1))
    return Section(
        "Who exactly is lost",
        [
            "These tables combine two questions, to show whether a change falls mainly on one "
            "subgroup. The results are exploratory. They get the same corrections and checks as "
            "the findings, and Holm's correction within each pair of questions. Errors in the "
            "labels that sort the faces into groups are not corrected.",
            Table(
                "within",
                "One question's shares within each class of another.",
                inside,
                names | {"among": other} | columns,
            ),
            Table(
                "intersections",
                f"Pairs of answers that at least {results.stats['min_count']:g} real faces have, "
                "as shares of all faces.",
                both,
                names | {"and": other} | columns,
            ),
            *_reasons(pd.concat([inside, both])),
        ],
    )
