"""The local labellers' votes on one question, and how often the probe's match the labels."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from imaganation.config.labeller import ANYONE, ProbeSettings
from imaganation.config.questions import Question
from imaganation.errors import InputError
from imaganation.files import write_json
from imaganation.imageset import Arm, not_faces, read_index, read_info
from imaganation.labels.machine.crossfit import CrossFit
from imaganation.labels.machine.features import Features, read_features
from imaganation.labels.machine.scores import Scores, levels_of, standardised
from imaganation.labels.machine.zero_shot import Matcher, read_matcher
from imaganation.votes import (
    CANT_TELL,
    NEARLY_ALL,
    NOBODY,
    OWN,
    PEOPLE,
    PROBE,
    RECORD,
    SEVERAL,
    SIMULATED,
    ZERO_SHOT,
    make_votes,
    read_labels,
    read_votes,
    write_scores,
    write_votes,
)

VERSION = 1
# More labels of an answer add little to a linear probe, and every image is compared with them all.
MOST_EXAMPLES = 2000
# Whole pictures may have no real set to scale their scores by, and one prompt's must not depend on
# another's. So their classes are taken to lie this many logits apart. Models such as SigLIP
# multiply a cosine by about a hundred to get a logit.
WHOLE_GAP, COSINE_SCALE = 8, 100


def probe_votes(
    arms: Sequence[Arm],
    labels: Path,
    name: str,
    question: Question,
    settings: ProbeSettings,
    out: Path,
    words: Path | None = None,
    anyone: Path | None = None,
    own: Path | None = None,
) -> None:
    """Fit on `labels`, a votes or labels table, and vote on every image of every arm.

    Writes `votes.parquet`, `scores.parquet` and `accuracy.json` in `out`. With too few labels the
    probe casts no votes. The zero-shot labeller does, given what `embed_words` wrote as `words`.
    `anyone` tells whole pictures of people from others, and `own` has the user's own votes.
    """
    source, truth = _read_truth(labels, name, question)
    if own and not truth:
        source, truth = _partial_truth(own, arms, name, question) or (source, truth)
    examples = _examples(arms, truth)
    counts = examples["answer"].value_counts().reindex(question.answers, fill_value=0)
    missing = (settings.min_labels - counts)[counts < settings.min_labels]
    fitted = len(counts) - len(missing) >= 2
    probes, texts = None, read_matcher(words, question.answers) if words else None
    if fitted:
        usable = examples[~examples["answer"].isin(missing.index)]
        usable = usable.groupby("answer").head(max(MOST_EXAMPLES, settings.min_labels))
        images, targets = (usable[column].tolist() for column in ("image", "answer"))
        probes = CrossFit(images, _vectors_of(arms, images), targets, settings)
    seen, raw = score_pictures(
        arms,
        probes,
        texts,
        question.answers,
        read_matcher(anyone, list(ANYONE)) if anyone else None,
    )
    known = pd.Index(question.answers).get_indexer(seen["image"].map(truth))
    known = np.where(seen["real"], known, -2)
    votes, levels = [make_votes([])], []
    whole, shown = "faces" in seen, seen["failure"] == ""
    for labeller, given_scores in raw.items():
        gap = WHOLE_GAP / (COSINE_SCALE if labeller == ZERO_SHOT else 1) if whole else None
        scores = standardised(given_scores, known, settings.min_labels, gap)
        names = {"image": seen["image"], "question": name, "source": labeller}
        given = np.where(shown, np.array(question.answers)[scores.argmax(axis=1)], seen["failure"])
        votes.append(pd.DataFrame(names | {"rater": labeller, "answer": given}))
        for answer, level in zip(question.answers, levels_of(scores).T, strict=True):
            levels.append(pd.DataFrame(names | {"answer": answer, "level": level})[shown])
    cast = pd.concat(votes)
    write_votes(out / "votes.parquet", cast)
    write_scores(out / "scores.parquet", levels)
    answers = cast[cast["source"] == PROBE].set_index("image")["answer"].to_dict()
    examples["correct"] = examples["image"].map(answers) == examples["answer"]
    write_json(
        out / "accuracy.json",
        {
            "version": VERSION,
            "question": name,
            "fitted": fitted,
            "zero_shot": texts is not None,
            "fitted_on": source,
            "learnt_from": len(usable) if fitted else 0,
            "drawn": any(read_info(arm.images).get("drawn") for arm in arms),
            "folds": settings.folds,
            "classes": _recall(examples, question, fitted),
            "by_role": {
                role: _recall(part, question, fitted) for role, part in examples.groupby("role")
            },
            "missing": {answer: int(count) for answer, count in missing.items()},
            "message": _advice(name, question, missing, fitted),
        },
    )


def _read_truth(path: Path, name: str, question: Question) -> tuple[str, dict[str, str]]:
    """The source that is learnt from, and its one definite answer for each image that has one."""
    try:
        table = read_labels(path).rename(columns={"label": "answer"})
    except InputError:
        table = read_votes(path)
    table = table[table["question"] == name]
    sources = [RECORD] if question.learns_from == "metadata" else [PEOPLE, SIMULATED, OWN]
    source = next((source for source in sources if (table["source"] == source).any()), sources[0])
    tally = table[table["source"] == source].value_counts(["image", "answer"]).reset_index()
    top = tally[tally["count"] == tally.groupby("image")["count"].transform("max")]
    clear = top.drop_duplicates("image", keep=False)
    clear = clear[clear["answer"].isin(question.answers)]
    return source, dict(zip(clear["image"], clear["answer"], strict=True))


def _partial_truth(
    own: Path, arms: Sequence[Arm], name: str, question: Question
) -> tuple[str, dict[str, str]] | None:
    """The user's labels, if they leave pictures for a machine to label."""
    compared = pd.concat(
        read_index(arm.images) for arm in arms if arm.role in ("real", "generated")
    )
    labelled = compared["sha256"].isin(read_votes(own).query("question == @name")["image"])
    return _read_truth(own, name, question) if 1 - labelled.mean() >= NEARLY_ALL else None


def _examples(arms: Sequence[Arm], truth: Mapping[str, str]) -> pd.DataFrame:
    """Each distinct labelled image that has a face, in the order of their hashes."""
    roles: dict[str, str] = {}
    for arm, features in _described([arm for arm in arms if arm.role != "degraded"]):
        for image in filter(truth.__contains__, features.image[features.face_found]):
            roles.setdefault(image, arm.role)
    rows = [(image, truth[image], roles[image]) for image in sorted(roles)]
    return pd.DataFrame(rows, columns=["image", "answer", "role"])


def _vectors_of(arms: Sequence[Arm], images: Sequence[str]) -> NDArray[np.float32]:
    found: dict[str, Any] = dict.fromkeys(images)
    for _, features in _described(arms):
        for image, vector in zip(features.image, features.vector, strict=True):
            if image in found and found[image] is None:
                found[image] = vector.copy()
        if all(vector is not None for vector in found.values()):
            break
    return np.array(list(found.values()), np.float32)


def score_pictures(
    arms: Sequence[Arm],
    probes: CrossFit | None,
    texts: Matcher | None,
    answers: Sequence[str],
    anyone: Matcher | None,
) -> tuple[pd.DataFrame, dict[str, Scores]]:
    """Each distinct image, as it is first met, and each labeller's scores of them."""
    seen = []
    real_folds: dict[str, int] = {}
    scores: dict[str, list[Scores]] = defaultdict(list)
    for arm, features in _described(arms):
        marks = (
            read_index(arm.images)
            .filter(["faces"])
            .assign(image=features.image, real=arm.role == "real")
        )
        marks["failure"] = np.where(features.face_found, "", CANT_TELL)
        if "faces" in marks:
            shows = np.array(list(ANYONE))[
                anyone.scores(features.vector).argmax(axis=1) if anyone else 0
            ]
            several = (marks["faces"] > 1) | (shows == "several")
            nobody = (marks["faces"] == 0) & (shows == "nobody")
            marks["failure"] = np.select([several, nobody], [SEVERAL, NOBODY], "")
        seen.append(marks)
        if texts is not None and len(features.vector):
            scores[texts.source].append(texts.scores(features.vector))
        if not probes:
            continue
        if arm.role == "degraded":
            folds = np.array([real_folds[id] for id in read_index(arm.images)["parent_id"]], int)
        else:
            folds = probes.folds(features.image.tolist(), features.vector)
        if arm.role == "real":
            real_folds.update(zip(read_index(arm.images)["id"], folds, strict=True))
        scores[PROBE].append(probes.scores(features.vector, folds, answers))
    table = pd.concat(seen, ignore_index=True).drop_duplicates("image")
    return table, {name: np.concatenate(parts)[table.index] for name, parts in scores.items()}


def _described(arms: Sequence[Arm]) -> Iterator[tuple[Arm, Features]]:
    """The real set first. Its crops are faces, whether or not the detector finds them again."""
    yardstick = np.ones(1, bool)
    for arm in sorted(arms, key=lambda arm: arm.role != "real"):
        assert arm.features is not None
        features = read_features(arm.features)
        if arm.role == "real":
            yardstick = features.face_found
        whole = "faces" in read_index(arm.images)
        faces = ~not_faces(features.face_found, yardstick) | (arm.role == "degraded") | whole
        yield arm, replace(features, face_found=faces)


def _recall(examples: pd.DataFrame, question: Question, fitted: bool) -> dict[str, dict[str, Any]]:
    classes = {}
    for answer in question.answers:
        correct = examples.loc[examples["answer"] == answer, "correct"]
        classes[answer] = {
            "labelled": len(correct),
            "correct": int(correct.sum()),
            "recall": float(correct.mean()) if fitted and len(correct) else None,
        }
    return classes


def _advice(name: str, question: Question, missing: pd.Series, fitted: bool) -> str | None:
    if missing.empty:
        return None
    needs = " and ".join(f"{count} more labelled '{answer}'" for answer, count in missing.items())
    state = (
        f"never answers {' or '.join(map(repr, missing.index))} to '{name}'"
        if fitted
        else f"cannot answer '{name}' yet"
    )
    remedy = (
        f"Label more photographs in the metadata column '{question.column}', lower "
        "`labeller.probe.min_labels`, or join rare answers (with --map, or `aliases` in a study)."
        if question.learns_from == "metadata"
        else "Collect votes with “imaganation annotate”, or put vote files in votes/."
    )
    return f"The local labeller {state}: among images with a face, it needs {needs}. {remedy}"
