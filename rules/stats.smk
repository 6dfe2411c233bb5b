# Needs the labels. Makes the comparison, from tables that hold no face.


rule members:
    """
    Make a table of which image belongs to which set, from the image sets and the rating design.
    """
    input:
        study.made_by(
            *SETS,
            "degrade",
            "features",
            "design",
            "record_votes",
            "own_votes",
            "collect_votes",
            "place_on_scale",
        ),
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
    """
    Make tables of each generator's image quality by group, and of samples that copy a real face,
    from the features and labels.
    """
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
    """
    Make the comparison of each generator's shares with the real or reference shares, from the
    merged labels. It holds the estimates, intervals and verdicts.
    """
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
    """
    Make labels.csv from the image sets and the merged labels. Each row says where an image came
    from, and what every source answered.
    """
    input:
        study.made_by(
            *SETS,
            "crop",
            "crawl",
            "record_votes",
            "own_votes",
            "collect_votes",
            "place_on_scale",
            "members",
            "merge",
            "compare",
        ),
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
    """Make the comparison from the merged labels, and stop before the report."""
    input:
        study.results_of("compare"),
