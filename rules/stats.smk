# Needs the labels. Makes the comparison, from tables that hold no face.


rule members:
    """List which image belongs to which set."""
    input:
        study.made_by(*SETS, "degrade", "features", "design", "record_votes", "own_votes", "collect_votes", "place_on_scale"),
    output:
        study.outputs("members"),
    log:
        study.log("members"),
    group:
        study.group("analyse")
    conda:
        "../envs/tables.yaml"
    resources:
        mem_mb=4000,
        runtime=study.runtime,
    shell:
        study.command("members")


rule quality:
    """Measure each generator's quality by group, and look for copied faces."""
    input:
        study.made_by(
            "gather", "sample", "external", "even_out", "draw_samples", "features", "merge"
        ),
    output:
        study.outputs("quality"),
    log:
        study.log("quality"),
    group:
        study.group("analyse")
    conda:
        "../envs/images.yaml"
    resources:
        mem_mb=8000,
        runtime=study.runtime,
    shell:
        study.command("quality")


rule compare:
    """Compare each generator's shares with the real ones."""
    input:
        study.made_by("members", "merge", "quality", "gather", "record_votes", "reference"),
    output:
        study.outputs("compare"),
    log:
        study.log("compare"),
    group:
        study.group("analyse")
    conda:
        "../envs/tables.yaml"
    resources:
        mem_mb=4000,
        runtime=study.runtime,
    shell:
        study.command("compare")


rule label_table:
    """Write a row for each image: where it came from, and every source's answer."""
    input:
        study.made_by(*SETS, "crop", "crawl", "record_votes", "own_votes", "collect_votes", "place_on_scale", "members", "merge", "compare"),
    output:
        study.outputs("label_table"),
    log:
        study.log("label_table"),
    group:
        study.group("analyse")
    conda:
        "../envs/tables.yaml"
    resources:
        mem_mb=4000,
        runtime=study.runtime,
    shell:
        study.command("label_table")


rule all_stats:
    input:
        study.results_of("compare"),
