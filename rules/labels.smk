# Needs image sets. Makes the machines' votes, and one table of labels from every source.


rule fetch_backbone:
    """Download the pinned backbone, so that compute jobs can work offline."""
    output:
        record="results/labels/backbone/{key}/provenance.json",
    log:
        "logs/labels/backbone/{key}.log",
    localrule: True
    conda:
        "../envs/networks.yaml"
    params:
        script=study.script("fetch_backbone"),
    shell:
        RUN


rule features:
    """Look for a face in each image of a set, and describe the image to the probe."""
    input:
        images=study.given("images"),
        backbone=study.given("backbone"),
    output:
        features="results/labels/features/{set}/{key}/features.parquet",
        record="results/labels/features/{set}/{key}/provenance.json",
    log:
        "logs/labels/features/{set}/{key}.log",
    group:
        "measure"
    conda:
        "../envs/networks.yaml"
    resources:
        mem_mb=4000,
        runtime=240,
    params:
        script=study.script("features"),
    shell:
        RUN


rule degrade:
    """Blur real faces to a generator's sharpness, as a control."""
    input:
        real=study.given("real"),
        generated=study.given("generated"),
    output:
        images="results/images/degraded/{name}/{key}/images.parquet",
        record="results/images/degraded/{name}/{key}/provenance.json",
    log:
        "logs/images/degraded/{name}/{key}.log",
    group:
        "measure"
    conda:
        "../envs/images.yaml"
    resources:
        mem_mb=4000,
        runtime=30,
    params:
        script=study.script("degrade"),
    shell:
        RUN


rule probe:
    """Fit the local labeller for one question, and label every image."""
    input:
        arms=study.given("arms"),
        labels=study.given("labels"),
    output:
        votes="results/labels/probe/{name}/{key}/votes.parquet",
        accuracy="results/labels/probe/{name}/{key}/accuracy.json",
        record="results/labels/probe/{name}/{key}/provenance.json",
    log:
        "logs/labels/probe/{name}/{key}.log",
    group:
        "analyse"
    conda:
        "../envs/images.yaml"
    resources:
        mem_mb=4000,
        runtime=30,
    params:
        script=study.script("probe"),
    shell:
        RUN


rule service:
    """Have a paid service label the images that its cache does not hold."""
    input:
        images=study.given("images"),
    output:
        votes="results/labels/services/{name}/{key}/votes.parquet",
        record="results/labels/services/{name}/{key}/provenance.json",
    log:
        "logs/labels/services/{name}/{key}.log",
    localrule: True
    conda:
        "../envs/images.yaml"
    params:
        script=study.script("service"),
    shell:
        RUN


rule merge:
    """Put the votes of every source into one table, and merge them into labels."""
    input:
        votes=study.given("votes"),
        people=study.given("people"),
    output:
        votes="results/labels/merged/{key}/votes.parquet",
        labels="results/labels/merged/{key}/labels.parquet",
        record="results/labels/merged/{key}/provenance.json",
    log:
        "logs/labels/merged/{key}.log",
    group:
        "analyse"
    conda:
        "../envs/tables.yaml"
    resources:
        mem_mb=4000,
        runtime=10,
    params:
        script=study.script("merge"),
    shell:
        RUN


rule all_labels:
    input:
        study.outputs(rules, "merge"),
