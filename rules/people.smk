# Needs image sets, and whatever lies in votes/. Makes the rating study, and people's labels.


rule design:
    """Choose the images that people rate, and deal them into batches."""
    input:
        arms=study.given("arms"),
    output:
        design="results/labels/design/{key}/design.json",
        images="results/labels/design/{key}/images.parquet",
        record="results/labels/design/{key}/provenance.json",
    log:
        "logs/labels/design/{key}.log",
    group:
        "analyse"
    conda:
        "../envs/images.yaml"
    resources:
        mem_mb=4000,
        runtime=10,
    params:
        script=study.script("design"),
    shell:
        RUN


rule simulate_raters:
    """Have simulated raters answer the batches, for the demo."""
    input:
        design=study.given("design"),
    output:
        results="results/labels/simulated/{key}/simulated.csv",
        record="results/labels/simulated/{key}/provenance.json",
    log:
        "logs/labels/simulated/{key}.log",
    group:
        "analyse"
    conda:
        "../envs/images.yaml"
    resources:
        mem_mb=4000,
        runtime=10,
    params:
        script=study.script("simulate_raters"),
    shell:
        RUN


rule collect_votes:
    """Import the vote files, drop raters who fail the gold checks, and merge."""
    input:
        design=study.given("design"),
        simulated=study.given("simulated"),
    output:
        votes="results/labels/people/{key}/votes.parquet",
        labels="results/labels/people/{key}/labels.parquet",
        record="results/labels/people/{key}/provenance.json",
    log:
        "logs/labels/people/{key}.log",
    group:
        "analyse"
    conda:
        "../envs/tables.yaml"
    resources:
        mem_mb=4000,
        runtime=10,
    params:
        script=study.script("collect_votes"),
    shell:
        RUN
