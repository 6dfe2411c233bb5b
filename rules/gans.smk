# Needs the real set. Makes a generator for each model and seed, and samples of it.


rule one_class:
    """Take the real images of one class, to train a control on."""
    input:
        study.made_by("gather", "record_votes"),
    output:
        study.outputs("one_class"),
    log:
        study.log("one_class"),
    group:
        study.group("prepare")
    conda:
        "../envs/tables.yaml"
    resources:
        mem_mb=4000,
        runtime=study.runtime,
    shell:
        study.command("one_class")


rule train:
    """Train one model with one seed. A retry resumes from the undeclared checkpoint."""
    input:
        study.made_by("gather", "one_class", "hold_out", "skewed_set", "feedback_set", "weigh"),
    output:
        study.outputs("train"),
    log:
        study.log("train"),
    conda:
        "../envs/networks.yaml"
    threads: 1
    resources:
        gpu=1,
        mem_mb=16000,
        runtime=study.runtime,
    shell:
        study.command("train")


rule train_own:
    """Run the user's own command, which trains with one seed and writes samples."""
    input:
        study.made_by("gather", "one_class", "skewed_set"),
    output:
        study.outputs("train_own"),
    log:
        study.log("train_own"),
    conda:
        "../envs/tables.yaml"
    threads: study.own("threads")
    resources:
        gpu=study.own("gpu"),
        mem_mb=study.own("mem_mb"),
        runtime=study.own("runtime"),
    shell:
        study.command("train_own")


rule sample:
    """Draw images from a trained generator, or from its last few snapshots."""
    input:
        study.made_by("train", "train_own"),
    output:
        study.outputs("sample"),
    log:
        study.log("sample"),
    group:
        study.group("measure")
    conda:
        "../envs/networks.yaml"
    resources:
        gpu=gpu_if_local(workflow),
        mem_mb=4000,
        runtime=study.runtime,
    shell:
        study.command("sample")


rule sample_shard:
    """Draw a part of a set that would take one core long."""
    input:
        study.shard_inputs,
    output:
        study.shard_output("sample"),
    log:
        "logs/shards/sample/{key}-{shard}.log",
    conda:
        "../envs/networks.yaml"
    resources:
        gpu=1,
        mem_mb=6000,
        runtime=study.runtime,
    shell:
        study.command("sample_shard")


rule draw_samples:
    """Draw the faces of a made-up generator, whose true shares are known."""
    input:
        study.made_by(),
    output:
        study.outputs("draw_samples"),
    log:
        study.log("draw_samples"),
    group:
        study.group("measure")
    conda:
        "../envs/images.yaml"
    resources:
        mem_mb=4000,
        runtime=study.runtime,
    shell:
        study.command("draw_samples")


rule all_gans:
    input:
        study.results_of("train", "train_own"),
