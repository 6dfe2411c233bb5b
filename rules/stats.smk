# Needs the labels. Makes the comparison, from tables that hold no face.


rule members:
    """List which image belongs to which set."""
    input:
        arms=study.given("arms"),
    output:
        members="results/stats/members/{key}/members.parquet",
        record="results/stats/members/{key}/provenance.json",
    log:
        "logs/stats/members/{key}.log",
    group:
        "analyse"
    conda:
        "../envs/tables.yaml"
    resources:
        mem_mb=4000,
        runtime=10,
    params:
        script=study.script("members"),
    shell:
        RUN


rule quality:
    """Measure each generator's quality by group, and look for copied faces."""
    input:
        arms=study.given("arms"),
        labels=study.given("labels"),
    output:
        record="results/stats/quality/{key}/provenance.json",
    log:
        "logs/stats/quality/{key}.log",
    group:
        "analyse"
    conda:
        "../envs/images.yaml"
    resources:
        mem_mb=8000,
        runtime=60,
    params:
        script=study.script("quality"),
    shell:
        RUN


rule compare:
    """Compare each generator's shares with the real ones."""
    input:
        members=study.given("members"),
        labels=study.given("labels"),
        votes=study.given("votes"),
        quality=study.given("quality"),
        outcomes=study.given("outcomes"),
        groups=study.given("groups"),
    output:
        comparison="results/stats/comparison/{key}/comparison.csv",
        record="results/stats/comparison/{key}/provenance.json",
    log:
        "logs/stats/comparison/{key}.log",
    group:
        "analyse"
    conda:
        "../envs/tables.yaml"
    resources:
        mem_mb=4000,
        runtime=30,
    params:
        script=study.script("compare"),
    shell:
        RUN


rule all_stats:
    input:
        study.outputs(rules, "compare"),
