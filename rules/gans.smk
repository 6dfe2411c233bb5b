# Needs the real set. Makes a generator for each model and seed, and samples of it.


rule one_class:
    """
    Make a training set for a control, from the real images that the metadata puts in one class.
    """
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
    """
    Make a generator's weights and loss log from a training set, with one model and one seed. A
    second try carries on from the last checkpoint, which is not listed as an output because
    Snakemake would delete it.
    """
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
    """Make one seed's samples from a training set, by running the user's own `command`."""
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
    """Make an image set of samples from a trained generator, or from its last few snapshots."""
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
    """
    Make one part of a large set of samples from a trained generator. The rule `sample` then joins
    the parts.
    """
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
    """
    Make an image set of drawn faces from the shares in the config. It stands for a generator whose
    true shares are known.
    """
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
    """Make every trained generator that the study needs from its training set, and stop there."""
    input:
        study.results_of("train", "train_own"),
