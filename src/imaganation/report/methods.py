"""The methods, written from the resolved config and from what was run, and the limits."""

from collections.abc import Iterator

from imaganation import __version__
from imaganation.config.labeller import DINOV2, SIGLIP, FeatureSettings
from imaganation.config.scales import AGE, SKIN_TONE
from imaganation.report.blocks import Bullets, Section
from imaganation.report.formats import counted, listed
from imaganation.report.inputs import Results
from imaganation.report.references import with_references
from imaganation.report.words import source_name
from imaganation.stats.checks import STRATA
from imaganation.stats.estimates import AGREEING, ASSUMPTION, CONTROLS
from imaganation.votes import (
    AZURE,
    CLASSIFIER,
    IMPORTED,
    OWN,
    PEOPLE,
    PROBE,
    REKOGNITION,
    SIMULATED,
    TONE,
    ZERO_SHOT,
)

MODELS = {
    "dcgan": "a DCGAN (Radford et al. 2016",
    "wgan": "a WGAN (Arjovsky et al. 2017",
    "progan": "a ProGAN (Karras et al. 2018",
    "adagan": "an AdaGAN (Tolstikhin et al. 2017",
}
BACKBONES = {SIGLIP: " (Zhai et al. 2023)", DINOV2: " (Oquab et al. 2024)"}
SCALED = {
    AGE: (
        ZERO_SHOT,
        "The zero-shot labeller's age is the mean of the ages from 2 to 80, weighted by the "
        "backbone's match between the image and a description of each.",
    ),
    SKIN_TONE: (
        TONE,
        "Skin tone was measured as the CIELAB colour of the lit half of the face's skin, and "
        "placed among the ten shades of the Monk scale by its lightness and yellowness.",
    ),
}


def methods(results: Results) -> Section:
    parts = [_faces, _generators, _labels, _statistics]
    sentences = [f"The study was run with Imaganation {__version__}."]
    sentences += [text for part in parts for text in part(results)]
    return Section("Methods, for your paper", with_references(" ".join(sentences)))


def _faces(results: Results) -> Iterator[str]:
    faces = results.setting("faces")
    if not faces or results.by_prompt:
        return
    crop = "aligned on its landmarks" if faces["crop"] == "aligned" else "boxed as in the paper"
    fallback = "" if faces["fallback"] == "none" else f", with the fallback “{faces['fallback']}”"
    yield (
        f"The largest face in each photograph was found by dlib's HOG detector (Dalal and "
        f"Triggs 2005; King 2009){fallback}, {crop}, "
        f"and cut to {faces['size']}×{faces['size']} pixels."
    )
    if results.machines_ran:
        yield "Real crops and samples then went through the same labellers."


def _generators(results: Results) -> Iterator[str]:
    for name in results.generators:
        seeds = results.where("sets", role="generated", generator=name).dropna(subset="seed")
        sizes = sorted(set(seeds["images"]))
        size = f"{sizes[0]:,}" + f" to {sizes[-1]:,}" * (len(sizes) > 1)
        gan = (results.setting("gans") or {}).get(name)
        if name in results.inputs.drawn:
            yield f"“{name}” is made up: {counted(len(seeds), 'set')} of {size} drawn faces."
            continue
        if not gan and len(seeds) == 1:
            yield f"“{name}” was supplied as {size} images."
            continue
        if not gan:
            sets = counted(len(seeds), "set")
            yield f"“{name}” was supplied as {sets} of {size} images, each taken as one seed."
            continue
        if gan.get("command"):
            own = f"was trained by the authors' own code, with {counted(len(seeds), 'seed')}"
            yield f"“{name}” {own}; {size} images were sampled from each."
            continue
        model = MODELS.get(gan["model"], f"a GAN ({gan['model']}")
        shown = gan.get("images_shown")
        budget = f"{shown:,} images shown" if shown else f"{gan.get('epochs') or 50:g} epochs"
        options = [f"width {gan['width']}"]
        for key in "resolution", "batch", "learning_rate", "average":
            options += [f"{key.replace('_', ' ')} {gan[key]:g}"] if gan.get(key) else []
        options += [key.replace("_", " ") for key in ("flips", "gradient_penalty") if gan.get(key)]
        options += [f"{kind} augmentation" for kind in gan.get("augment", [])]
        if gan["model"] in ("dcgan", "adagan"):
            options.append(f"variant {gan['variant']}")
        yield (
            f"“{name}” is {model}; {', '.join(options)}), "
            f"trained for {budget} with seed{'s' * (len(seeds) > 1)} {listed(seeds['seed'])}; "
            f"{size} images were sampled from each."
        )
    if truncation := results.setting("samples.truncation"):
        yield f"Latents were truncated at {truncation:g} standard deviations."


def _labels(results: Results) -> Iterator[str]:
    sources = set(results["shares"]["source"])
    for name, question in results.inputs.questions.items():
        asked = f" (“{question.as_asked(name)}”)" if question.text or PEOPLE in sources else ""
        answers = listed([*question.answers, question.unsure])
        yield f"The question “{name}”{asked} has the answers {answers}."
        if scale := question.on_scale:
            cuts = listed(f"{cut:g}" for cut in scale.cuts)
            yield f"They are bands of a scale in {scale.unit}, divided at {cuts}."
        if question.scale and (made_by := SCALED[question.scale])[0] in sources:
            yield made_by[1]
    for name in results.where("shares", source=ZERO_SHOT)["question"].unique():
        if results.inputs.questions[name].scale:
            continue
        phrases = (
            results.inputs.questions[name].zero_shot_words(name, whole=results.by_prompt).values()
        )
        yield (
            f"The zero-shot labeller answers “{name}” with the backbone's match between each image "
            f"and {listed(f'“{words}”' for own in phrases for words in own)}."
        )
    if sources & {PROBE, ZERO_SHOT, CLASSIFIER}:
        features = results.setting("labeller.features") or {}
        backbone = {None: "image features", "simple": "pooled colour and gradients"}.get(
            features.get("backbone"), f"features from {features.get('backbone')}"
        )
        if features.get("folder"):
            backbone = "features from a model that the authors supplied"
        else:
            backbone += BACKBONES.get(features.get("backbone", ""), "")
        if features.get("revision"):
            backbone += f" at revision {features['revision'][:12]}"
        known = {name: features[name] for name in FeatureSettings.model_fields if name in features}
        if FeatureSettings.model_construct(**known).quantised:
            backbone += ", in 8-bit arithmetic"
        yield f"Machine labels were made from {backbone}."
        for name, probe in results.probes.items():
            if probe["fitted"]:
                yield (
                    f"For “{name}” a logistic probe learned from {probe['learnt_from']:,} "
                    f"labels from {source_name(probe['fitted_on'])}, cross-fitted in "
                    f"{probe['folds']} folds."
                )
        yield (
            "Whole pictures were labelled. Pictures with no person or with several people count as "
            "“can't tell”."
            if results.by_prompt
            else "Every real crop is labelled. If the face detector fails more often on a set than "
            "on the real crops, the images of that set in which it finds no face get no label."
        )
    design = results.setting("people.design")
    sittings = results.people.get("sittings", {})
    for name, sitting in sittings.items():
        ended = f"was to go on until each interval reached about {100 * sitting['margin']:g} points"
        early = f", but stopped before the {sitting['asked_for']:,} labels that this called for"
        yield (
            f"{results.rated_by(name)[:-1]} for “{name}”, blind to their source and to any "
            "machine's labels. They were drawn at random within strata of a machine's label and "
            "certainty, and the shares are stratified estimates, whose effective sizes enter the "
            "intervals (Cochran 1977). Rating "
            f"{ended} either way, or as near as the pictures allowed"
            f"{early * (sitting['labels'] < sitting['asked_for'])}."
        )
    cast = results.people.get("sources", {}).get(PEOPLE, {}).get("raters", 0)
    if cast <= max((one["authors"] + one["colleagues"] for one in sittings.values()), default=-1):
        sources.discard(PEOPLE)
    if design and (panels := sorted(sources & {PEOPLE, SIMULATED})):
        method = results.setting("people.merge.method")
        yield (
            f"The design asked {listed(panels)} to label {design['real_images']:,} real images "
            f"({design['real_raters']} votes each) and {design['images_per_seed']:,} samples per "
            f"seed ({design['raters']} each), blind to their source, with "
            f"{'sets mixed in each batch' if design['mix'] else 'one set per rater'} and "
            f"{counted(design['gold_checks'], 'attention check')}. Votes were merged by "
            f"{'majority' if method == 'majority' else 'a model of raters (Dawid and Skene 1979)'}."
        )
        extra = design["calibration"]
        if extra["real_images"] or extra["images_per_seed"]:
            yield (
                f"A calibration batch added {extra['real_images']:,} real images and "
                f"{extra['images_per_seed']:,} samples per seed, with {extra['raters']} votes each."
            )
    if others := sorted(sources & {AZURE, REKOGNITION, TONE, OWN, IMPORTED, CLASSIFIER}):
        yield f"Labels also came from {listed(map(source_name, others))}."


def _statistics(results: Results) -> Iterator[str]:
    table, stats = results["comparison"], results.stats
    if table.empty:
        return
    margin = stats["margin"]
    within = f"{100 * margin:g} points" if margin > 0 else "a fifth of the real share"
    if results.inputs.reference:
        yield f"The pictures were compared with {results.inputs.reference}."
    seeds = (
        " with the variance between seeds, which are the unit of analysis, at Welch's degrees of "
        "freedom (Welch 1947)"
    )
    yield (
        f"Shares are among definite answers, and images with no label are bounded at the extremes "
        f"(Manski 1989). Each {results.level} interval joins Wilson intervals for the two shares "
        f"(Newcombe 1998){seeds * bool((table['seeds'] > 1).any())}. “Preserved” needs two "
        f"one-sided tests (Schuirmann 1987) at α = {stats['alpha']:g}, against a margin of "
        f"{within}."
    )
    if results.has_crops or results.machines_ran:
        needs = "A prompt with one person" if results.by_prompt else "A generator with a face"
        yield f"{needs} in under {stats['min_face_rate']:.0%} of its pictures gets no verdict."
    if family := int(table.query("minority and status == 'primary'")["p_holm"].count()):
        yield (
            f"Holm's correction (Holm 1979) covers {counted(family, 'primary comparison')} and the "
            "classes of "
            "each; the intervals are not widened for it. All other results are exploratory."
        )
    else:
        yield "No primary comparison was tested, so all are exploratory."
    if results.by_prompt:
        yield (
            "Holm's correction (Holm 1979) covers each model's prompts and classes. Skew is the "
            "total variation distance from equal shares. No estimate of this distance is unbiased, "
            "so the interval for its mean over prompts takes its upper end from an estimate that "
            "is biased upward, and its lower end from estimates that are biased downward. With ten "
            "or more prompts, the prompts are treated as a sample of similar prompts. A reference "
            "with no count is taken as exact."
        )
    if not results["means"].empty:
        yield (
            "On a scale, a mean has Student's t interval, and people's ratings of some of the "
            "pictures correct that mean by the regression estimator (Cochran 1977). A finding from "
            "a machine's numbers alone must still hold when any shift that the lowest and the "
            "highest numbers have in common is treated as the machine's error."
        )
    if (table["rater_sd"] > 0).any():
        yield "Intervals on raters' labels add the variance from a bootstrap over raters."
    if ((table["method"] == "prediction-powered") & (table["draw"] != STRATA)).any():
        yield (
            "A source with a “+” in its name joins machine labels on all images with raters' "
            "labels on part of each set, by prediction-powered inference (Angelopoulos et al. "
            "2023)."
        )
    if (table["method"] == "confusion matrix").any():
        yield (
            "A “corrected” source undoes the labeller's confusion matrix on real faces "
            "(Rogan and Gladen 1978), and allows for that matrix's variance (Fieller 1954)."
        )
    if (
        table["rests_on"].isin([ASSUMPTION, AGREEING]).any()
        and (table["counted_by"].isin([PROBE, ZERO_SHOT, CLASSIFIER])).any()
    ):
        yield (
            "Where nobody rated the samples, a local labeller's finding must still hold when its "
            "decision threshold for the samples is moved up or down, and the interval covers both "
            "cases."
        )
    if (table["headline"] & (table["rests_on"] == CONTROLS)).any():
        yield (
            "Where there are pictures of known class, a finding must still hold if the labeller "
            "makes the same errors on the samples as on those pictures."
        )


def limits(results: Results) -> Section:
    return Section("Limits", [Bullets(list(_limits(results)))])


def _limits(results: Results) -> Iterator[str]:
    table = results.where("comparison", headline=True, minority=True).query("verdict != 'withheld'")
    yield (
        "Labels say how a face looks, forced into a few answers. They say nothing of anyone's "
        "gender, ethnicity or identity, and a generated face has none."
    )
    if results.drawn:
        yield "The faces are drawn. This shows the method, not how generators treat people."
    if results["shares"]["simulated"].any():
        yield "Simulated raters are not people, but a program that reads pixels and adds errors."
    yield "The findings hold for these images, models and training budgets, and may not for others."
    if (table["seeds"] == 1).any() and not results.by_prompt:
        yield "With one seed, nothing is known of how much another training would differ."
    if table["seeds"].between(2, 4).any():
        yield "Two to four seeds can find only a large change. `imaganation plan` says how large."
    if table["rests_on"].isin([ASSUMPTION, AGREEING, CONTROLS]).any():
        yield (
            "A labeller that is confidently wrong about samples looks just like a change of share. "
            "Only people's labels of a random part of the samples rule that out."
        )
    if (table["method"] == "prediction-powered").any():
        yield (
            "The correction takes the raters' majority as right. An error that most raters make is "
            "not corrected."
        )
    if (table["method"] == "counted").any():
        yield (
            "Where labels are counted without a correction, labelling errors tend to hide part of "
            "any change."
        )
    if not results.has_crops:
        return
    yield (
        "The face detector finds some groups less often than others, in photographs and in samples "
        "alike." + " The section “The image set” shows this only for groups that the metadata "
        "records." * (not results.inputs.is_audit)
    )
    if not results["likeness"].empty:
        yield "The check for copies compares pixels. A sample may resemble a person and pass it."
