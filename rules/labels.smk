# Needs image sets. Makes the machines' votes, and one table of labels from every source.


rule fetch_backbone:
    """Download the pinned backbone, so that compute jobs can work offline."""
    input:
        study.made_by(),
    output:
        study.outputs("fetch_backbone"),
    log:
        study.log("fetch_backbone"),
    localrule: True
    conda:
        "../envs/networks.yaml"
    shell:
        study.command("fetch_backbone")


rule convert_backbone:
    """Make the 8-bit form of the backbone, which describes every set of the study."""
    input:
        study.made_by("fetch_backbone"),
    output:
        study.outputs("convert_backbone"),
    log:
        study.log("convert_backbone"),
    group:
        study.group("measure")
    conda:
        "../envs/networks.yaml"
    resources:
        mem_mb=4000,
        runtime=study.runtime,
    shell:
        study.command("convert_backbone")


rule features:
    """Look for a face in each image of a set, and describe the image to the probe."""
    input:
        study.made_by(
            *SETS, "degrade", "resample", "lens", "translate", "fetch_backbone", "convert_backbone"
        ),
    output:
        study.outputs("features"),
    log:
        study.log("features"),
    group:
        study.group("measure")
    conda:
        "../envs/networks.yaml"
    resources:
        gpu=gpu_if_local(workflow),
        mem_mb=4000,
        runtime=study.runtime,
    shell:
        study.command("features")


rule features_shard:
    """Describe a part of a set that would take one core long."""
    input:
        study.shard_inputs,
    output:
        study.shard_output("features"),
    log:
        "logs/shards/features/{key}-{shard}.log",
    conda:
        "../envs/networks.yaml"
    threads: 4
    resources:
        gpu=1,
        mem_mb=6000,
        runtime=study.runtime,
    shell:
        study.command("features_shard")


rule embed_words:
    """Describe each answer's words to the zero-shot labeller."""
    input:
        study.made_by("fetch_backbone"),
    output:
        study.outputs("embed_words"),
    log:
        study.log("embed_words"),
    group:
        study.group("measure")
    conda:
        "../envs/networks.yaml"
    resources:
        mem_mb=4000,
        runtime=study.runtime,
    shell:
        study.command("embed_words")


rule pick_classes:
    """Find each answer among a classifier's own classes."""
    input:
        study.made_by("fetch_backbone"),
    output:
        study.outputs("pick_classes"),
    log:
        study.log("pick_classes"),
    group:
        study.group("measure")
    conda:
        "../envs/networks.yaml"
    resources:
        mem_mb=4000,
        runtime=study.runtime,
    shell:
        study.command("pick_classes")


rule degrade:
    """Blur real faces to a generator's sharpness, as a check."""
    input:
        study.made_by(*SETS, "resample"),
    output:
        study.outputs("degrade"),
    log:
        study.log("degrade"),
    group:
        study.group("measure")
    conda:
        "../envs/images.yaml"
    resources:
        mem_mb=4000,
        runtime=study.runtime,
    shell:
        study.command("degrade")


rule probe:
    """Fit the probe for one question, and label every image with it and zero-shot."""
    input:
        study.made_by(
            *SETS,
            "degrade",
            "resample",
            "lens",
            "translate",
            "features",
            "embed_words",
            "pick_classes",
            "record_votes",
            "own_votes",
            "collect_votes",
        ),
    output:
        study.outputs("probe"),
    log:
        study.log("probe"),
    group:
        study.group("analyse")
    conda:
        "../envs/images.yaml"
    resources:
        mem_mb=4000,
        runtime=study.runtime,
    shell:
        study.command("probe")


rule place_on_scale:
    """Give each image an age from its features, or a Monk step from its measured skin."""
    input:
        study.made_by(*SETS, "degrade", "features", "embed_words", "measure_tone"),
    output:
        study.outputs("place_on_scale"),
    log:
        study.log("place_on_scale"),
    group:
        study.group("analyse")
    conda:
        "../envs/images.yaml"
    resources:
        mem_mb=4000,
        runtime=study.runtime,
    shell:
        study.command("place_on_scale")


rule own_votes:
    """Give each image the label that the user's own table has for it."""
    input:
        study.made_by(*SETS, "crop", "crawl"),
    output:
        study.outputs("own_votes"),
    log:
        study.log("own_votes"),
    group:
        study.group("analyse")
    conda:
        "../envs/tables.yaml"
    resources:
        mem_mb=4000,
        runtime=study.runtime,
    shell:
        study.command("own_votes")


rule service:
    """Have a paid service label the images that its cache does not hold."""
    input:
        study.made_by(*SETS),
    output:
        study.outputs("service"),
    log:
        study.log("service"),
    localrule: True
    conda:
        "../envs/images.yaml"
    shell:
        study.command("service")


rule merge:
    """Put the votes of every source into one table, and merge them into labels."""
    input:
        study.made_by(
            "record_votes", "probe", "place_on_scale", "own_votes", "service", "tone_votes", "collect_votes"
        ),
    output:
        study.outputs("merge"),
    log:
        study.log("merge"),
    group:
        study.group("analyse")
    conda:
        "../envs/tables.yaml"
    resources:
        mem_mb=4000,
        runtime=study.runtime,
    shell:
        study.command("merge")


rule all_labels:
    input:
        study.results_of("merge"),
