"""The experiments. Steps that two of them share have one key, and so run once."""

from collections.abc import Callable
from typing import Any

from imaganation.study.config.experiments import (
    EXPERIMENTS_VERSION,
    DownstreamSettings,
    ExperimentSettings,
    FeedbackSettings,
    RemedySettings,
    SkewSettings,
    TruncationSettings,
)
from imaganation.study.config.gans import SAMPLING_VERSION
from imaganation.study.plan import generators as gans
from imaganation.study.plan.generators import Generators, PlannedArm
from imaganation.study.plan.images import Real, add_folder_crops
from imaganation.study.plan.labels import add_probe
from imaganation.study.plan.planner import Planner, only
from imaganation.study.steps import Made, Step

Trial = dict[str, Any]


def add_experiments(planner: Planner, real: Real, generators: Generators) -> dict[str, Made]:
    """The folder of each experiment's summary, by its name."""
    settings = planner.config.experiments
    if settings is None:
        return {}
    study = _Experiments(planner, real, generators, settings)
    tables: dict[str, Callable[[Any], list[Made]]] = {
        "skew": study.skew,
        "truncation": study.truncation,
        "remedies": study.remedies,
        "downstream": study.downstream,
        "feedback": study.feedback,
    }
    stats = only(planner.config.stats, "alpha", "margin", "min_face_rate")
    summaries = {}
    for name in filter(lambda name: getattr(settings, name), tables):
        step = planner.add(
            "summarise_experiment",
            f"stats/experiments/{name}",
            settings={"stats": stats, "name": name},
            tables=tables[name](getattr(settings, name)),
        )
        planner.publish(f"experiments/{name}.csv", step / f"{name}.csv")
        summaries[name] = step.folder
    return summaries


class _Experiments:
    def __init__(
        self, planner: Planner, real: Real, generators: Generators, settings: ExperimentSettings
    ) -> None:
        self.planner, self.real, self.settings = planner, real, settings
        self.arms, self.trained = generators.arms, generators.trained[settings.gan]
        self.votes = real.record / "votes.parquet"
        self.remedy = settings.remedies or RemedySettings()
        self.minority = {
            "experiments.question": settings.question,
            "experiments.minority": settings.minority,
        }

    def skew(self, skew: SkewSettings) -> list[Made]:
        trials = []
        for share in sorted(set(skew.shares)):
            size = skew.size or sorted({min(skew.shares), max(skew.shares)})
            drawn = self._add(
                "skewed_set",
                f"images/training/skew.{share!r}",
                self.minority | {"share": share, "experiments.skew.size": size},
                real=self.real.images,
                votes=self.votes,
            )
            images = drawn / "images.parquet"
            for seed in self.trained:
                arm = self._arm(self._train(f"skew.{share!r}", seed, images), seed)
                trials.append(_trial(arm, images, training_share=share))
        return self._tally("skew", trials)

    def truncation(self, truncation: TruncationSettings) -> list[Made]:
        own = [arm for arm in self.arms if arm["generator"] == self.settings.gan]
        usual = self.planner.config.samples.truncation
        trials = [
            _trial(arm, self.real.images, truncation=usual, images_shown=None)
            for arm in gans.with_roles(own, "generated", "snapshot")
        ]
        for value in sorted(set(truncation.values) - {usual}):
            for seed, step in self.trained.items():
                place = f"images/samples/truncation.{value!r}/seed-{seed}"
                samples = gans.add_samples(self.planner, step, place=place, truncation=value)
                arm = gans.add_arm(
                    self.planner, samples, "generated", f"truncation.{value!r}", seed
                )
                trials.append(_trial(arm, self.real.images, truncation=value, images_shown=None))
        return self._tally("truncation", trials)

    def remedies(self, remedies: RemedySettings) -> list[Made]:
        trials = []
        for method in ["none", *sorted(set(remedies.methods))]:
            for seed in self.trained:
                samples = self._remedied(method, seed)
                arm = gans.add_arm(self.planner, samples, "generated", f"remedy.{method}", seed)
                trials.append(_trial(arm, self._pool(), remedy=method, target=self.remedy.target))
        return self._tally("remedies", trials)

    def downstream(self, downstream: DownstreamSettings) -> list[Made]:
        methods = {"generated": "none", f"remedied ({downstream.remedy})": downstream.remedy}
        steps = [
            self._add(
                "score_classifiers",
                f"labels/classifiers/seed-{seed}",
                {
                    "experiments.question": self.settings.question,
                    "experiments.downstream": downstream,
                    "seed": seed,
                },
                pool=self._pool(),
                unseen=self._pool("unseen.parquet"),
                votes=self.votes,
                generated={
                    name: self._remedied(method, seed) / "images.parquet"
                    for name, method in methods.items()
                },
            )
            for seed in self.trained
        ]
        return [step / "scores.parquet" for step in steps]

    def feedback(self, feedback: FeedbackSettings) -> list[Made]:
        trials = []
        for seed in self.trained:
            trained = self._train("remedy.none", seed, self._pool())
            for generation in range(1, feedback.generations + 1):
                if generation > 1:
                    mixed = self._add(
                        "feedback_set",
                        f"images/training/feedback.{generation}/seed-{seed}",
                        {"experiments.feedback.real_share": feedback.real_share},
                        pool=self._pool(),
                        trained=trained.folder,
                    )
                    trained = self._train(f"feedback.{generation}", seed, mixed / "images.parquet")
                trials.append(_trial(self._arm(trained, seed), self._pool(), generation=generation))
        return self._tally("feedback", trials)

    def _add(self, rule: str, place: str, settings: dict[str, Any], **inputs: Any) -> Step:
        version = f"{EXPERIMENTS_VERSION}.{SAMPLING_VERSION}"
        return self.planner.add(rule, place, version=version, settings=settings, **inputs)

    def _pool(self, part: str = "images.parquet") -> Made:
        settings = {"experiments.held_out": self.settings.held_out}
        return self._add("hold_out", "images/pool", settings, real=self.real.images) / part

    def _train(self, name: str, seed: int, images: Made, weights: Made | None = None) -> Step:
        gan = self.settings.gan
        return gans.add_training(self.planner, gan, seed, images, called=name, weights=weights)

    def _arm(self, trained: Step, seed: int) -> PlannedArm:
        samples = gans.add_samples(self.planner, trained)
        return gans.add_arm(self.planner, samples, "generated", trained.place.split("/")[1], seed)

    def _remedied(self, method: str, seed: int) -> Step:
        """The step that makes one seed's samples under a remedy."""
        pool, target = self._pool(), {"experiments.remedies.target": self.remedy.target}
        if method == "resample":
            settings = {
                "samples.count": self.planner.config.samples.count,
                "experiments.remedies.doubtful_share": self.remedy.doubtful_share,
            }
            return self._add(
                "resample",
                f"images/resampled/seed-{seed}",
                self.minority | target | settings,
                trained=self._train("remedy.none", seed, pool).folder,
                pool=pool,
                votes=self.votes,
            )
        weights = None if method == "none" else self._weights(method) / "weights.json"
        return gans.add_samples(self.planner, self._train(f"remedy.{method}", seed, pool, weights))

    def _weights(self, method: str) -> Step:
        place, folder = f"labels/weights/{method}", self.remedy.reference_folder
        if method == "importance" and folder:
            key = "experiments.remedies.reference_folder"
            cropped = add_folder_crops(self.planner, "experiments.reference", key, folder)
            inputs = {"pool": self._pool(), "reference": cropped / "crops.parquet"}
            return self._add("weigh", place, {}, **inputs)
        settings = self.minority | {"experiments.remedies.target": self.remedy.target}
        if method == "importance":
            settings["experiments.remedies.reference_size"] = self.remedy.reference_size
        return self._add("weigh", place, settings, pool=self._pool(), votes=self.votes)

    def _tally(self, name: str, trials: list[Trial]) -> list[Made]:
        arms = [self.arms[0], *(trial["arm"] for trial in trials)]
        place = f"labels/probe/experiments.{name}"
        judge = add_probe(self.planner, place, self.settings.question, arms, self.votes, "metadata")
        step = self.planner.add(
            "tally",
            f"labels/tally/{name}",
            settings=self.minority,
            real=arms[:1],
            trials=trials,
            votes=self.votes,
            judge=judge / "votes.parquet",
        )
        return [step / "tally.parquet"]


def _trial(arm: PlannedArm, source: Made, **condition: Any) -> Trial:
    return {"arm": arm, "source": source, "condition": condition}
