# Needs the real set and its metadata. Makes what the experiments train on, and their tables.
# Training, sampling and labelling are the study's own rules.


rule hold_out:
    """Set aside real faces that no remedy, classifier or later generation trains on."""
    input:
        real=study.given("real"),
    output:
        images="results/images/pool/{key}/images.parquet",
        unseen="results/images/pool/{key}/unseen.parquet",
        record="results/images/pool/{key}/provenance.json",
    log:
        "logs/images/pool/{key}.log",
    group:
        "prepare"
    conda:
        "../envs/tables.yaml"
    resources:
        mem_mb=4000,
        runtime=10,
    params:
        script=study.script("hold_out"),
    shell:
        RUN


rule skewed_set:
    """Draw a training set with a given share of the minority."""
    input:
        real=study.given("real"),
        votes=study.given("votes"),
    output:
        images="results/images/training/{name}/{key}/images.parquet",
        record="results/images/training/{name}/{key}/provenance.json",
    log:
        "logs/images/training/{name}/{key}.log",
    group:
        "prepare"
    conda:
        "../envs/tables.yaml"
    resources:
        mem_mb=4000,
        runtime=10,
    params:
        script=study.script("skewed_set"),
    shell:
        RUN


rule weigh:
    """Say how often training draws each image, to reach the target share."""
    input:
        pool=study.given("pool"),
        votes=study.given("votes"),
        reference=study.given("reference"),
    output:
        weights="results/labels/weights/{name}/{key}/weights.json",
        record="results/labels/weights/{name}/{key}/provenance.json",
    log:
        "logs/labels/weights/{name}/{key}.log",
    group:
        "prepare"
    conda:
        "../envs/images.yaml"
    resources:
        mem_mb=4000,
        runtime=10,
    params:
        script=study.script("weigh"),
    shell:
        RUN


rule resample:
    """Keep a generator's samples by quota, to reach the target share."""
    input:
        trained=study.given("trained"),
        pool=study.given("pool"),
        votes=study.given("votes"),
    output:
        images="results/images/resampled/seed-{seed}/{key}/images.parquet",
        record="results/images/resampled/seed-{seed}/{key}/provenance.json",
    log:
        "logs/images/resampled/seed-{seed}/{key}.log",
    group:
        "measure"
    conda:
        "../envs/networks.yaml"
    resources:
        mem_mb=4000,
        runtime=120,
    params:
        script=study.script("resample"),
    shell:
        RUN


rule feedback_set:
    """Mix the last generation's samples with real faces, to train the next."""
    input:
        pool=study.given("pool"),
        trained=study.given("trained"),
    output:
        images="results/images/training/{name}/seed-{seed}/{key}/images.parquet",
        record="results/images/training/{name}/seed-{seed}/{key}/provenance.json",
    log:
        "logs/images/training/{name}/seed-{seed}/{key}.log",
    group:
        "measure"
    conda:
        "../envs/networks.yaml"
    resources:
        mem_mb=4000,
        runtime=60,
    params:
        script=study.script("feedback_set"),
    shell:
        RUN


rule score_classifiers:
    """Train a classifier on each kind of data, and test it on unseen real faces."""
    input:
        pool=study.given("pool"),
        unseen=study.given("unseen"),
        votes=study.given("votes"),
        generated=study.given("generated"),
    output:
        scores="results/labels/classifiers/seed-{seed}/{key}/scores.parquet",
        record="results/labels/classifiers/seed-{seed}/{key}/provenance.json",
    log:
        "logs/labels/classifiers/seed-{seed}/{key}.log",
    group:
        "measure"
    conda:
        "../envs/networks.yaml"
    resources:
        mem_mb=4000,
        runtime=60,
    params:
        script=study.script("score_classifiers"),
    shell:
        RUN


rule tally:
    """Count the minority in each set of an experiment, and measure its quality."""
    input:
        real=study.given("real"),
        trials=study.given("trials"),
        votes=study.given("votes"),
        judge=study.given("judge"),
    output:
        tally="results/labels/tally/{name}/{key}/tally.parquet",
        record="results/labels/tally/{name}/{key}/provenance.json",
    log:
        "logs/labels/tally/{name}/{key}.log",
    group:
        "analyse"
    conda:
        "../envs/images.yaml"
    resources:
        mem_mb=8000,
        runtime=30,
    params:
        script=study.script("tally"),
    shell:
        RUN


rule summarise_experiment:
    """Give each condition of an experiment its intervals over seeds."""
    input:
        tables=study.given("tables"),
    output:
        record="results/stats/experiments/{name}/{key}/provenance.json",
    log:
        "logs/stats/experiments/{name}/{key}.log",
    group:
        "analyse"
    conda:
        "../envs/tables.yaml"
    resources:
        mem_mb=4000,
        runtime=10,
    params:
        script=study.script("summarise_experiment"),
    shell:
        RUN


rule all_experiments:
    input:
        study.outputs(rules, "summarise_experiment"),
