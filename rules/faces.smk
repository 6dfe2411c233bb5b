# Needs the crawls, or the user's folder. Makes the real set, and votes from the user's metadata.


rule crop:
    """Crop the largest face of each photograph, or say why not."""
    input:
        images=study.given("images"),
    output:
        crops="results/images/crops/{site}/{key}/crops.parquet",
        outcomes="results/images/crops/{site}/{key}/outcomes.parquet",
        record="results/images/crops/{site}/{key}/provenance.json",
    log:
        "logs/images/crops/{site}/{key}.log",
    group:
        "prepare"
    conda:
        "../envs/images.yaml"
    # Sites are cropped side by side. A folder has no input here, and is one job however large.
    threads: lambda wildcards, input: 2 if input else 8
    resources:
        mem_mb=4000,
        runtime=60,
    params:
        script=study.script("crop"),
    shell:
        RUN


rule gather:
    """Join the sites' crops into the real set, less duplicates and exclusions."""
    input:
        parts=study.given("parts"),
    output:
        images="results/images/real/{key}/images.parquet",
        outcomes="results/images/real/{key}/outcomes.parquet",
        record="results/images/real/{key}/provenance.json",
    log:
        "logs/images/real/{key}.log",
    group:
        "prepare"
    conda:
        "../envs/images.yaml"
    resources:
        mem_mb=4000,
        runtime=30,
    params:
        script=study.script("gather"),
    shell:
        RUN


rule record_votes:
    """Turn the metadata into votes, so that correcting a label retrains nothing."""
    input:
        real=study.given("real"),
        origins=study.given("origins"),
        truth=study.given("truth"),
    output:
        votes="results/labels/record/{key}/votes.parquet",
        groups="results/labels/record/{key}/groups.parquet",
        record="results/labels/record/{key}/provenance.json",
    log:
        "logs/labels/record/{key}.log",
    group:
        "prepare"
    conda:
        "../envs/tables.yaml"
    resources:
        mem_mb=4000,
        runtime=10,
    params:
        script=study.script("record_votes"),
    shell:
        RUN


rule all_faces:
    input:
        study.outputs(rules, "gather"),
