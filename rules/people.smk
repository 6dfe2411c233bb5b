# Needs image sets, and whatever lies in votes/. Makes the rating study, and people's labels.


rule design:
    """
    Make the design of the rating study from the real and generated sets. It says which images
    people rate, and in which batches.
    """
    input:
        study.made_by(*SETS),
    output:
        study.outputs("design"),
    log:
        study.log("design"),
    group:
        study.group("analyse")
    conda:
        "../envs/images.yaml"
    resources:
        mem_mb=4000,
        runtime=study.runtime,
    shell:
        study.command("design")


rule simulate_raters:
    """Make simulated raters' votes from the design's batches, for the demo."""
    input:
        study.made_by("design"),
    output:
        study.outputs("simulate_raters"),
    log:
        study.log("simulate_raters"),
    group:
        study.group("analyse")
    conda:
        "../envs/images.yaml"
    resources:
        mem_mb=4000,
        runtime=study.runtime,
    shell:
        study.command("simulate_raters")


rule collect_votes:
    """
    Make people's votes and merged labels from the files in votes/, leaving out raters who fail the
    checks on images with known answers.
    """
    input:
        study.made_by(*SETS, "crop", "crawl", "design", "simulate_raters"),
    output:
        study.outputs("collect_votes"),
    log:
        study.log("collect_votes"),
    group:
        study.group("analyse")
    conda:
        "../envs/tables.yaml"
    resources:
        mem_mb=4000,
        runtime=study.runtime,
    shell:
        study.command("collect_votes")
