# Needs image sets, or a lens's photographs. Makes measured skin tone, its votes and comparisons.


rule measure_tone:
    """Measure the skin tone of each face of a set."""
    input:
        images=study.given("images"),
    output:
        tones="results/labels/tone/{set}/{key}/tones.parquet",
        record="results/labels/tone/{set}/{key}/provenance.json",
    log:
        "logs/labels/tone/{set}/{key}.log",
    group:
        "measure"
    conda:
        "../envs/images.yaml"
    resources:
        mem_mb=4000,
        runtime=60,
    params:
        script=study.script("measure_tone"),
    shell:
        RUN


rule tone_votes:
    """Turn measured lightness into votes on a question."""
    input:
        tables=study.given("tables"),
    output:
        votes="results/labels/tone-votes/{key}/votes.parquet",
        record="results/labels/tone-votes/{key}/provenance.json",
    log:
        "logs/labels/tone-votes/{key}.log",
    group:
        "analyse"
    conda:
        "../envs/images.yaml"
    resources:
        mem_mb=4000,
        runtime=10,
    params:
        script=study.script("tone_votes"),
    shell:
        RUN


rule compare_tones:
    """Compare each generator's distribution of skin tone with the real one."""
    input:
        real=study.given("real"),
        generated=study.given("generated"),
    output:
        summary="results/stats/tone/{key}/summary.json",
        record="results/stats/tone/{key}/provenance.json",
    log:
        "logs/stats/tone/{key}.log",
    group:
        "analyse"
    conda:
        "../envs/images.yaml"
    resources:
        mem_mb=4000,
        runtime=30,
    params:
        script=study.script("compare_tones"),
    shell:
        RUN


rule lens:
    """Measure each face with and without a filter. File names go into private files."""
    output:
        pairs="results/images/lens/{name}/{key}/pairs.parquet",
        images="results/images/lens/{name}/{key}/images.parquet",
        record="results/images/lens/{name}/{key}/provenance.json",
    log:
        "logs/images/lens/{name}/{key}.log",
    group:
        "measure"
    conda:
        "../envs/images.yaml"
    resources:
        mem_mb=4000,
        runtime=120,
    params:
        script=study.script("lens"),
    shell:
        RUN


rule compare_pairs:
    """Test what a filter or a translation changed, by group."""
    input:
        pairs=study.given("pairs"),
        votes=study.given("votes"),
    output:
        summary="results/stats/pairs/{name}/{key}/summary.json",
        record="results/stats/pairs/{name}/{key}/provenance.json",
    log:
        "logs/stats/pairs/{name}/{key}.log",
    group:
        "analyse"
    conda:
        "../envs/images.yaml"
    resources:
        mem_mb=4000,
        runtime=30,
    params:
        script=study.script("compare_pairs"),
    shell:
        RUN


rule all_tone:
    input:
        study.outputs(rules, "compare_tones", "compare_pairs"),
