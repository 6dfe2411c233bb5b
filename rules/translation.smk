# Needs the real set and a source of faces. Makes a CycleGAN per seed, and its translations.


rule source:
    """Crop the source as the real set was cropped, and hold out faces of each group."""
    input:
        real=study.given("real"),
    output:
        train="results/images/source/{key}/train.parquet",
        held_out="results/images/source/{key}/held_out.parquet",
        record="results/images/source/{key}/provenance.json",
    log:
        "logs/images/source/{key}.log",
    group:
        "prepare"
    conda:
        "../envs/images.yaml"
    resources:
        mem_mb=4000,
        runtime=120,
    params:
        script=study.script("source"),
    shell:
        RUN


rule train_cyclegan:
    """Train CycleGAN with one seed. A retry resumes from the undeclared checkpoint."""
    input:
        source=study.given("source"),
        images=study.given("images"),
    output:
        weights="results/gans/translation/cyclegan/seed-{seed}/{key}/weights.pt",
        losses="results/gans/translation/cyclegan/seed-{seed}/{key}/losses.csv",
        record="results/gans/translation/cyclegan/seed-{seed}/{key}/provenance.json",
    log:
        "logs/gans/translation/cyclegan/seed-{seed}/{key}.log",
    conda:
        "../envs/networks.yaml"
    threads: 1
    resources:
        gpu=1,
        mem_mb=16000,
        runtime=1440,
    params:
        script=study.script("train_cyclegan"),
    shell:
        RUN


rule translate:
    """Translate the held-out faces with every seed, and measure each pair."""
    input:
        source=study.given("source"),
        trained=study.given("trained"),
        tones=study.given("tones"),
    output:
        pairs="results/images/translated/{key}/pairs.parquet",
        images="results/images/translated/{key}/images.parquet",
        record="results/images/translated/{key}/provenance.json",
    log:
        "logs/images/translated/{key}.log",
    group:
        "measure"
    conda:
        "../envs/networks.yaml"
    resources:
        mem_mb=4000,
        runtime=60,
    params:
        script=study.script("translate"),
    shell:
        RUN
