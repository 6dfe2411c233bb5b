"""For each config key: a change to it, and every job that the change reruns.

Jobs are patterns over their places below `results/`. The study below has every stage turned on.
"""

SERVICE = {"question": "hair"}
STUDY = {
    "images": {"sites": "sites.tsv", "folder": "photos", "metadata": "sheet.csv"},
    "gans": {name: {"seeds": [1, 2]} for name in ["dcgan", "wgan", "progan", "adagan"]}
    | {"mine": {"command": "train {images} {seed} {out}", "seeds": [1]}},
    "drawn": {"fake": {"seeds": 1}},
    "external": {"other": ["other-1", "other-2"]},
    "questions": {
        "hair": {
            "answers": ["short", "long"],
            "column": "hair",
            "aliases": {"male": "short", "female": "long"},
        },
        "skin": {"answers": ["lighter", "darker", "pale", "deep"]},
        "age": {"answers": ["young", "old"], "column": "age"},
    },
    "people": {"simulate": {}},
    "services": {"azure": SERVICE | {"endpoint": "https://face.invalid"}, "rekognition": SERVICE},
    "tone": {"votes": {"skin": {}}},
    "translation": {
        "seeds": [1, 2],
        "source": {
            "images": "faces",
            "attributes": "sheet.csv",
            "skin": {"column": "skin", "darker": ["darker"]},
        },
    },
    "lens": {
        "own": {"before": "before", "after": "after", "metadata": "sheet.csv", "group": "skin"},
        "made-up": {"drawn": "brightens"},
    },
    "experiments": {
        "question": "hair",
        "minority": "long",
        "gan": "adagan",
        "skew": {"shares": [0.1, 0.5], "size": 100},
        "truncation": {"values": [1]},
        "remedies": {},
        "downstream": {},
        "feedback": {"generations": 2},
    },
    "stats": {"primary": [{"question": "hair"}]},
}

NOTHING = []
REPORT = ["report"]
STATS = ["stats/comparison", "labels/table", *REPORT]
MERGE = ["labels/merged", "stats/quality", *STATS]
PAIRS = ["stats/pairs/*", *REPORT]
PEOPLE = ["labels/people", "labels/probe/skin*", *PAIRS, *MERGE]
DESIGN = ["labels/design", "stats/members", "labels/simulated", *PEOPLE]
SUMMARIES = ["stats/experiments/*", *REPORT]
PROBES = ["labels/probe/*", "labels/tally/*", "stats/experiments/[!d]*", *PAIRS, *MERGE]
FEATURES = ["labels/features/*", "labels/words/*", "stats/members", *PROBES]
CYCLEGANS = ["gans/translation/*"]
EVERY_TRAINING = ["gans/*", "images/[sdtp]*", "images/resampled/*"]
REAL = ["images/real", *EVERY_TRAINING, "labels/[!fb]*", "labels/features/[rsdt]*", "stats/*"]
# External sets and lens studies owe nothing to the real set, and nor do their features and tones.
REAL += ["!labels/tone/external/*", "!*/drawn/*", "!labels/words/*", *REPORT]
REAL += ["!labels/converted"]
CROPS = ["images/crops/*", *REAL]
FRAMING = ["images/*", "gans/*", "labels/*", "stats/*", *REPORT, "!labels/backbone"]
FRAMING += ["!labels/words/*", "!labels/converted"]


def images(*places):
    return [f"{stage}/{place}" for stage in ("images", "labels/features") for place in places]


def tallied(*experiments):
    stages = "labels/probe/experiments.", "labels/tally/", "stats/experiments/"
    return [*(stage + name for stage in stages for name in experiments), *REPORT]


def paired(name, place):
    return [*images(place), f"labels/probe/*.{name}", f"stats/pairs/{name}", *REPORT]


def compared(name, seeds="*", kind="samples"):
    """What follows new images of one of the study's generators."""
    own = [*images(f"{kind}/{name}/seed-{seeds}", f"degraded/{name}")]
    tones = [f"labels/tone/{kind}/{name}/seed-{seeds}", "labels/tone-votes", "stats/tone"]
    return [*own, *tones, *RELABELLED, "labels/services/*", *DESIGN]


def trained(name, seeds="*"):
    snapshots = images(f"snapshots/{name}/seed-{seeds}")
    return [f"gans/{name}/seed-{seeds}", *snapshots, *compared(name, seeds)]


def run_of(name):
    """One of an experiment's trainings, and its samples."""
    return [f"gans/{name}/*", *images(f"samples/{name}/*")]


def tried(name):
    return [*run_of(name), *images(f"degraded/{name}")]


RELABELLED = ["labels/probe/hair", "labels/probe/age", "labels/probe/skin", "stats/members", *MERGE]
DCGAN, WGAN = trained("dcgan"), trained("wgan")
TRANSLATED = paired("translation", "translated")
SOURCE = ["images/source", *CYCLEGANS, *TRANSLATED]
OWN_LENS, MADE_UP = paired("lens-own", "lens/own"), paired("lens-made-up", "lens/made-up")
SKEW = ["images/training/skew.*", *tried("skew.*"), *tallied("skew")]
DOWNSTREAM = ["labels/classifiers/*", "stats/experiments/downstream", *REPORT]
IMPORTANCE = ["labels/weights/importance", *tried("remedy.importance"), *tallied("remedies")]
REMEDIES = [
    "labels/weights/*",
    *tried("remedy.balanced"),
    *images("resampled/*", "degraded/remedy.resample"),
]
REMEDIES += [*IMPORTANCE, *DOWNSTREAM]
FEEDBACK = ["images/training/feedback.*", *tried("feedback.*"), *tallied("feedback")]
TRUNCATION = [*images("samples/truncation.*", "degraded/truncation.*"), *tallied("truncation")]
MINORITY = [*SKEW, *REMEDIES, "labels/tally/*", *SUMMARIES]
# The experiments take AdaGAN's settings, and their sets follow the metadata.
ADAGAN = [
    *trained("adagan"),
    *tried("remedy.*"),
    *tried("skew.*"),
    *images("resampled/*", "degraded/remedy.resample"),
]
ADAGAN += [
    *images("degraded/adagan.snapshots"),
    *FEEDBACK,
    *TRUNCATION,
    *DOWNSTREAM,
    *tallied("skew", "remedies"),
]
RECORD = ["labels/record", "labels/probe/hair*", "labels/probe/age*", *PAIRS, *MERGE, *MINORITY]
RECORD += ["labels/probe/experiments.*"]
SAMPLES = [place for name in STUDY["gans"] for place in compared(name)]
SAMPLES += [*images("samples/*", "degraded/*.[!s]*"), *tallied("*"), *DOWNSTREAM]
SNAPSHOTS = [*images("snapshots/*", "degraded/*.snapshots"), *RELABELLED, *tallied("truncation")]
AZURE, REKOGNITION = ["labels/services/azure", *MERGE], ["labels/services/rekognition", *MERGE]
TONE_VOTES = ["labels/tone-votes", *MERGE]
OWN, DRAWN = ["gans/mine/*", *compared("mine")], compared("fake", kind="drawn")
CONTROL = ["images/controls/*", *run_of("control.*"), *RELABELLED]
A_CONTROL = {"controls": [{"generator": "dcgan", "question": "hair"}]}
WORDING = ["labels/words/hair", "labels/probe/hair*", *tallied("[!d]*"), *PAIRS, *MERGE]
METADATA = ["file_column", "folder_name", "name_pattern", "worksheet"]
FINDING = [*CROPS, *DRAWN, *compared("other", kind="external")]
WITH_LABELS = {"labeller.labels": "other.csv"}
OWN_LABELS = ["labels/own", "stats/members", *PEOPLE[1:]]
ON_A_SCALE = {"questions.look": {"scale": "age", "answers": ["low", "high"], "cuts": [5]}}
BANDS = ["labels/scale/look", *DESIGN]
ANOTHER_BACKBONE = {"labeller.features.revision": "a" * 40}

# A row is (key, value, jobs), and may end with other settings that the value needs.
ROWS = [
    ("images.sites", "copy.tsv", NOTHING),
    ("images.sites", "more.tsv", ["crawls/new", "images/crops/new", *REAL]),
    ("images.folder", "photos-moved", NOTHING),
    ("images.folder", "other-1", ["images/crops/folder", *REAL]),
    ("images.metadata", "other.csv", RECORD),
    *((f"images.{name}", "{id}", RECORD) for name in METADATA),
    ("crawl.snapshot", "2", ["crawls/*", "images/crops/[ab]", *REAL]),
    ("crawl.contact", "me@example.org", NOTHING),
    ("crawl.skip", ["a"], REAL),
    ("crawl.delay", 5, NOTHING),
    ("crawl.timeout", 5, NOTHING),
    ("crawl.retries", 5, NOTHING),
    ("crawl.max_wait", 5, NOTHING),
    ("crawl.max_pages", 5, NOTHING),
    ("crawl.max_images", 5, NOTHING),
    ("crawl.max_depth", 5, NOTHING),
    ("crawl.max_page_mb", 5, NOTHING),
    ("crawl.max_image_mb", 5, NOTHING),
    ("crawl.max_site_mb", 5, NOTHING),
    ("crawl.chromium", "chrome", NOTHING),
    ("faces.size", 128, FRAMING),
    ("faces.crop", "paper", FRAMING),
    ("faces.zoom", 1.2, FRAMING),
    ("faces.fallback", "cnn", FINDING),
    ("faces.search_side", 512, FINDING),
    ("faces.group_photos", "largest", CROPS),
    ("faces.duplicates", "keep", REAL),
    ("faces.placeholder_uses", 9, REAL),
    ("gans.dcgan.model", "wgan", DCGAN),
    ("gans.dcgan.seeds", [1, 2, 3], trained("dcgan", 3)),
    ("gans.dcgan.seeds", [2, 1], NOTHING),
    ("gans.dcgan.resolution", 32, DCGAN),
    ("gans.dcgan.width", 8, DCGAN),
    ("gans.dcgan.width", 64, NOTHING),
    ("gans.dcgan.epochs", 8, DCGAN),
    ("gans.dcgan.images_shown", 800, DCGAN),
    ("gans.dcgan.batch", 8, DCGAN),
    ("gans.dcgan.learning_rate", 0.001, DCGAN),
    ("gans.wgan.learning_rate", 0.001, WGAN),
    ("gans.dcgan.flips", True, DCGAN),
    ("gans.dcgan.augment", ["cutout"], DCGAN),
    ("gans.dcgan.average", 0.9, DCGAN),
    ("gans.dcgan.snapshots", 2, DCGAN),
    ("gans.dcgan.snapshot_spacing", 0.2, DCGAN),
    ("gans.dcgan.checkpoint_seconds", 1, NOTHING),
    ("gans.dcgan.variant", "pytorch", DCGAN),
    ("gans.wgan.gradient_penalty", True, WGAN),
    ("gans.wgan.critic_steps", 2, WGAN),
    ("gans.wgan.critic_warmup", 2, WGAN),
    ("gans.progan.start_resolution", 8, trained("progan")),
    ("gans.adagan.rounds", 2, ADAGAN),
    ("gans.adagan.judge_epochs", 2, ADAGAN),
    ("external", {"other": ["other-1", "photos"]}, compared("other", 2, "external")),
    ("tile", "64", compared("other", kind="external")),
    ("gans.mine.command", "make {images} {seed} {out}", OWN),
    ("gans.mine.files", ["sheet.csv"], OWN),
    ("gans.mine.env", {"A": "b"}, OWN),
    *((f"gans.mine.resources.{n}", 200, NOTHING) for n in ["threads", "mem_mb", "runtime"]),
    ("gans.mine.resources.gpu", 0, NOTHING),
    *((f"drawn.fake.{name}", 1, DRAWN) for name in ["long_hair", "darker", "count"]),
    ("drawn.fake.seeds", 2, compared("fake", 2, "drawn")),
    ("controls[].generator", "wgan", CONTROL, A_CONTROL),
    ("controls[].question", "age", CONTROL, A_CONTROL),
    (
        "controls[].folders",
        {"long": "faces"},
        [*images("external/control.*"), *RELABELLED],
        A_CONTROL,
    ),
    ("questions.hair.prompts", {"short": "a", "long": "b"}, WORDING),
    ("labeller.labels", "other.csv", OWN_LABELS),
    ("questions.hair.label_column", "length", OWN_LABELS, WITH_LABELS),
    ("questions.hair.label_map", {"s": "short"}, OWN_LABELS, WITH_LABELS),
    ("questions.look.cuts", [55], [*BANDS, "labels/words/age.years"], ON_A_SCALE),
    ("questions.look.scale", "skin-tone", [*BANDS, "labels/tone/[sd][ne]*"], ON_A_SCALE),
    ("labeller.reading.map", {"s": "short"}, OWN_LABELS, WITH_LABELS),
    *((f"labeller.reading.{key}", "x", OWN_LABELS, WITH_LABELS) for key in METADATA),
    (
        "labeller.features.classifier",
        True,
        ["labels/backbone", "labels/classes/*", *(p for p in FEATURES if "words" not in p)],
    ),
    ("samples.count", 2000, [*SAMPLES, *images("degraded/*", "resampled/*")]),
    ("samples.snapshot_count", 20, SNAPSHOTS),
    (
        "samples.truncation",
        2,
        [
            *SAMPLES,
            *SNAPSHOTS,
            *(f"!{p}" for p in images("samples/trun*", "degraded/trun*", "degraded/*.resample")),
        ],
    ),
    ("questions.skin.text", "Which?", DESIGN),
    ("questions.skin.keep_votes_for", ["Which one?"], PEOPLE),
    ("questions.skin.answers", ["lighter", "darker"], [*DESIGN, *TONE_VOTES]),
    ("questions.skin.unsure", "unclear", DESIGN),
    ("questions.skin.aliases", {"dark": "darker"}, PEOPLE),
    ("questions.age.column", "years", RECORD),
    ("questions.age.fit_on", "people", ["labels/probe/age*", *PAIRS, *MERGE]),
    ("labeller.features.backbone", "simple", [p for p in FEATURES if "words" not in p]),
    ("labeller.features.backbone", "a/b", ["labels/backbone", *FEATURES], ANOTHER_BACKBONE),
    ("labeller.features.revision", "a" * 40, ["labels/backbone", *FEATURES]),
    ("labeller.features.folder", "photos", FEATURES),
    ("labeller.features.precision", "float32", FEATURES),
    ("labeller.features.size", 224, FEATURES),
    ("labeller.probe.folds", 3, PROBES),
    ("labeller.probe.penalty", 3, PROBES),
    ("labeller.probe.min_labels", 3, PROBES),
    ("people.design.questions", ["skin"], DESIGN),
    ("people.design.generators", ["wgan"], DESIGN),
    ("people.design.real_images", 9, DESIGN),
    ("people.design.images_per_seed", 9, DESIGN),
    ("people.design.raters", 9, DESIGN),
    ("people.design.real_raters", 9, DESIGN),
    ("people.design.batch_size", 9, DESIGN),
    ("people.design.mix", False, DESIGN),
    ("people.design.gold_checks", 1, DESIGN),
    ("people.design.gold", {"hair": {"0123456789abcdef": "long"}}, DESIGN),
    ("people.design.calibration.real_images", 9, DESIGN),
    ("people.design.calibration.images_per_seed", 9, DESIGN),
    ("people.design.calibration.raters", 9, DESIGN),
    ("people.design.seed", 9, DESIGN),
    ("people.page.title", "Faces", NOTHING),
    ("people.page.consent", "Yes?", NOTHING),
    ("people.page.contact", "lab@example.org", NOTHING),
    ("people.page.completion_code", "ABC", NOTHING),
    ("people.page.study_id", "abc", NOTHING),
    ("people.page.abandon_minutes", 9, NOTHING),
    ("people.page.batches_per_rater", 9, NOTHING),
    ("people.merge.method", "dawid-skene", PEOPLE),
    ("people.merge.min_gold", 0.5, PEOPLE),
    ("people.simulate.error", 0.5, ["labels/simulated", *PEOPLE]),
    ("people.simulate.careless", 0.5, ["labels/simulated", *PEOPLE]),
    ("people.simulate.seed", 5, ["labels/simulated", *PEOPLE]),
    *(
        row
        for name, jobs in [("azure", AZURE), ("rekognition", REKOGNITION)]
        for row in [
            (f"services.{name}.question", None, jobs),
            (f"services.{name}.images_per_set", 9, jobs),
            (f"services.{name}.max_calls", 9, NOTHING),
            (f"services.{name}.calls_per_minute", 9, NOTHING),
            (f"services.{name}.retries", 9, NOTHING),
            (f"services.{name}.first_wait", 9, NOTHING),
            (f"services.{name}.endpoint", "https://other.invalid", NOTHING),
        ]
    ),
    ("services.azure.api_version", "v1.0", AZURE),
    ("services.azure.stored", "photos", AZURE),
    ("services.rekognition.region", "eu-west-1", NOTHING),
    ("tone.measure", False, REPORT),
    (
        "tone.palette",
        "other.csv",
        ["labels/tone*", "stats/tone", *TRANSLATED, *OWN_LENS, *MADE_UP, *MERGE],
    ),
    ("tone.votes.skin.darker", "deep", TONE_VOTES),
    ("tone.votes.skin.lighter", "pale", TONE_VOTES),
    ("tone.votes.skin.at", 50, TONE_VOTES),
    ("tone.split", 50, PAIRS),
    ("tone.margin", 2, PAIRS),
    ("translation.source.images", "photos", SOURCE),
    (
        "translation.source.drawn",
        50,
        SOURCE,
        {f"translation.source.{name}": None for name in ["images", "attributes", "skin"]},
    ),
    ("translation.source.attributes", "other.csv", SOURCE),
    ("translation.source.identities", "other.csv", SOURCE),
    ("translation.source.groups", ["Male"], SOURCE),
    ("translation.source.skin.column", "tone", SOURCE),
    ("translation.source.skin.darker", ["deep"], SOURCE),
    ("translation.source.skin.lighter", ["pale"], SOURCE),
    ("translation.source.skin.file", "other.csv", SOURCE),
    ("translation.source.held_out", 9, SOURCE),
    ("translation.source.count", 9, SOURCE),
    ("translation.seeds", [1, 2, 3], ["gans/translation/*/seed-3", *TRANSLATED]),
    *(
        (f"translation.{name}", value, [*CYCLEGANS, *TRANSLATED])
        for name, value in {
            "resolution": 32,
            "width": 8,
            "blocks": 2,
            "patch_layers": 2,
            "epochs": 2,
            "images_shown": 200,
            "batch": 2,
            "learning_rate": 0.001,
            "cycle_weight": 2,
            "identity_weight": 2,
            "pool": 2,
            "flips": False,
        }.items()
    ),
    ("translation.checkpoint_seconds", 1, NOTHING),
    ("lens.own.before", "photos", OWN_LENS),
    ("lens.own.after", "photos", OWN_LENS),
    ("lens.own.metadata", "other.csv", OWN_LENS),
    ("lens.own.group", "age", OWN_LENS),
    ("lens.own.darker", ["deep"], OWN_LENS),
    ("lens.made-up.drawn", "none", MADE_UP),
    ("lens.made-up.count", 9, MADE_UP),
    (
        "experiments.question",
        "age",
        [*MINORITY, "labels/probe/experiments.*"],
        {"experiments.minority": "old"},
    ),
    ("experiments.minority", "short", MINORITY),
    (
        "experiments.gan",
        "wgan",
        [
            *tried("remedy.*"),
            *tried("skew.*"),
            *images("resampled/*", "degraded/remedy.resample"),
            *images("degraded/wgan.snapshots"),
            *tallied("*"),
            *FEEDBACK,
            *TRUNCATION,
            *DOWNSTREAM,
        ],
    ),
    ("experiments.held_out", 0.5, ["images/pool", *tried("remedy.*"), *REMEDIES, *FEEDBACK]),
    (
        "experiments.skew.shares",
        [0.1, 0.2, 0.5],
        ["images/training/skew.0.2", *tried("skew.0.2"), *tallied("skew")],
    ),
    ("experiments.skew.size", 50, SKEW),
    (
        "experiments.truncation.values",
        [1, 2],
        [*images("samples/truncation.2*", "degraded/truncation.2*"), *tallied("truncation")],
    ),
    ("experiments.remedies.methods", ["balanced"], tallied("remedies")),
    ("experiments.remedies.target", 0.4, REMEDIES),
    ("experiments.remedies.reference_size", 50, IMPORTANCE),
    (
        "experiments.remedies.reference_folder",
        "photos",
        ["images/crops/experiments.reference", *IMPORTANCE],
    ),
    (
        "experiments.remedies.doubtful_share",
        0,
        [*images("resampled/*", "degraded/remedy.resample"), *tallied("remedies")],
    ),
    ("experiments.downstream.predict", "age", DOWNSTREAM),
    ("experiments.downstream.remedy", "resample", DOWNSTREAM),
    ("experiments.downstream.steps", 9, DOWNSTREAM),
    (
        "experiments.feedback.generations",
        3,
        ["images/training/feedback.3/*", *tried("feedback.3"), *tallied("feedback")],
    ),
    ("experiments.feedback.real_share", 0.5, FEEDBACK),
    ("stats.alpha", 0.01, ["stats/tone", *STATS, *PAIRS, *SUMMARIES]),
    ("stats.margin", 0.01, [*STATS, *SUMMARIES]),
    ("stats.min_face_rate", 0.1, [*STATS, *SUMMARIES]),
    ("stats.min_count", 5, [*STATS, *SUMMARIES]),
    ("stats.real_is_population", True, [*STATS, *SUMMARIES]),
    ("stats.planted", 0.5, STATS),
    ("stats.primary[].question", "skin", STATS),
    ("stats.primary[].generator", "wgan", STATS),
    ("stats.primary[].source", "probe", STATS),
    ("report.title", "Another", REPORT),
    ("report.real_faces", True, REPORT),
    ("report.samples", 9, REPORT),
]
