# Needs image sets. Makes the machines' votes, and one table of labels from every source.


rule fetch_backbone:
    """
    Make a local copy of the backbone, the pretrained model that describes images, from the model
    hub. Later jobs then need no network.
    """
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
    """Make the faster 8-bit form of the backbone from its original weights."""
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
    """
    Make a table from an image set that holds each image's feature vector, its sharpness and whether
    it shows a face.
    """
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
    """
    Make the features of one part of a large image set. The rule `features` then joins the parts.
    """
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
    """
    Make a vector for each answer from the words that describe it, using the backbone. The zero-shot
    labeller compares images with these vectors.
    """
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
    """
    Make a mapping from a question's answers to the classes of a pretrained classifier, from the
    names of those classes.
    """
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
    """
    Make a copy of real faces that is blurred to the sharpness of a generator's samples. Labelling
    it shows whether blur alone changes the labels.
    """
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
    """
    Make the machine's votes on one question from every image's features. They come from the probe,
    a small classifier fitted to the labelled images, and from the zero-shot labeller.
    """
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
    """Make a vote on each image from the user's own table of labels."""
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
    """
    Make votes on the real and generated images from a paid service's replies. Only images with no
    reply in the cache are sent.
    """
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
    """Make one table of votes and one of labels from the votes of every source."""
    input:
        study.made_by(
            "record_votes",
            "probe",
            "place_on_scale",
            "own_votes",
            "service",
            "tone_votes",
            "collect_votes",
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
    """Make the merged labels from every source's votes, and stop there."""
    input:
        study.results_of("merge"),
