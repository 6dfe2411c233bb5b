# Needs the real set. Makes a generator for each model and seed, and samples of it.


rule train:
    """Train one model with one seed. A retry resumes from the undeclared checkpoint."""
    input:
        images=study.given("images"),
        draws=study.given("draws"),
    output:
        weights="results/gans/{name}/seed-{seed}/{key}/weights.pt",
        losses="results/gans/{name}/seed-{seed}/{key}/losses.csv",
        record="results/gans/{name}/seed-{seed}/{key}/provenance.json",
    log:
        "logs/gans/{name}/seed-{seed}/{key}.log",
    conda:
        "../envs/networks.yaml"
    threads: 1
    resources:
        gpu=1,
        mem_mb=16000,
        runtime=720,
    params:
        script=study.script("train"),
    shell:
        RUN


rule sample:
    """Draw images from a trained generator, or from its last few snapshots."""
    input:
        trained=study.given("trained"),
    output:
        images="results/images/{kind}/{name}/seed-{seed}/{key}/images.parquet",
        record="results/images/{kind}/{name}/seed-{seed}/{key}/provenance.json",
    log:
        "logs/images/{kind}/{name}/seed-{seed}/{key}.log",
    group:
        "measure"
    conda:
        "../envs/networks.yaml"
    resources:
        mem_mb=4000,
        runtime=60,
    params:
        script=study.script("sample"),
    shell:
        RUN


rule external:
    """Crop one seed's images from a generator trained elsewhere, as the real set was cropped."""
    output:
        images="results/images/external/{name}/seed-{seed}/{key}/images.parquet",
        record="results/images/external/{name}/seed-{seed}/{key}/provenance.json",
    log:
        "logs/images/external/{name}/seed-{seed}/{key}.log",
    group:
        "measure"
    conda:
        "../envs/images.yaml"
    resources:
        mem_mb=4000,
        runtime=60,
    params:
        script=study.script("external"),
    shell:
        RUN


rule all_gans:
    input:
        study.outputs(rules, "train"),
