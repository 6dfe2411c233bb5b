# Needs the real set and its metadata. Makes what the experiments train on, and their tables.
# Training, sampling and labelling are the study's own rules.


rule hold_out:
    """
    Split the real set into a pool that the experiments train on, and unseen faces that they keep
    for testing.
    """
    input:
        study.made_by("gather"),
    output:
        study.outputs("hold_out"),
    log:
        study.log("hold_out"),
    group:
        study.group("prepare")
    conda:
        "../envs/tables.yaml"
    resources:
        mem_mb=4000,
        runtime=study.runtime,
    shell:
        study.command("hold_out")


rule skewed_set:
    """
    Make a training set with a given share of the minority, from the real set and the labels in its
    metadata.
    """
    input:
        study.made_by("gather", "record_votes"),
    output:
        study.outputs("skewed_set"),
    log:
        study.log("skewed_set"),
    group:
        study.group("prepare")
    conda:
        "../envs/tables.yaml"
    resources:
        mem_mb=4000,
        runtime=study.runtime,
    shell:
        study.command("skewed_set")


rule weigh:
    """
    Make the weights that say how often training draws each image of the pool, from the images'
    labels or from a reference set. They are meant to bring the minority to its target share.
    """
    input:
        study.made_by("hold_out", "record_votes", "crop"),
    output:
        study.outputs("weigh"),
    log:
        study.log("weigh"),
    group:
        study.group("prepare")
    conda:
        "../envs/images.yaml"
    resources:
        mem_mb=4000,
        runtime=study.runtime,
    shell:
        study.command("weigh")


rule resample:
    """
    Make a set that aims at the target share of the minority, by drawing samples from a trained
    generator and keeping a quota of each class.
    """
    input:
        study.made_by("train", "hold_out", "record_votes"),
    output:
        study.outputs("resample"),
    log:
        study.log("resample"),
    group:
        study.group("measure")
    conda:
        "../envs/networks.yaml"
    resources:
        mem_mb=4000,
        runtime=study.runtime,
    shell:
        study.command("resample")


rule feedback_set:
    """
    Make the next generation's training set from the last generator's samples, mixed with real faces
    from the pool.
    """
    input:
        study.made_by("hold_out", "train"),
    output:
        study.outputs("feedback_set"),
    log:
        study.log("feedback_set"),
    group:
        study.group("measure")
    conda:
        "../envs/networks.yaml"
    resources:
        mem_mb=4000,
        runtime=study.runtime,
    shell:
        study.command("feedback_set")


rule score_classifiers:
    """
    Make a table of scores by training classifiers on real and on generated faces, and testing each
    on the unseen real faces.
    """
    input:
        study.made_by("hold_out", "record_votes", "sample", "resample"),
    output:
        study.outputs("score_classifiers"),
    log:
        study.log("score_classifiers"),
    group:
        study.group("measure")
    conda:
        "../envs/networks.yaml"
    resources:
        mem_mb=4000,
        runtime=study.runtime,
    shell:
        study.command("score_classifiers")


rule tally:
    """
    Make a table of the minority's share and the image quality in each set of an experiment, from
    the sets' features and labels.
    """
    input:
        study.made_by(
            "gather",
            "hold_out",
            "skewed_set",
            "sample",
            "degrade",
            "resample",
            "external",
            "features",
            "record_votes",
            "probe",
        ),
    output:
        study.outputs("tally"),
    log:
        study.log("tally"),
    group:
        study.group("analyse")
    conda:
        "../envs/images.yaml"
    resources:
        mem_mb=8000,
        runtime=study.runtime,
    shell:
        study.command("tally")


rule summarise_experiment:
    """
    Make an experiment's final tables, with intervals over seeds, from its tallies or its
    classifiers' scores.
    """
    input:
        study.made_by("tally", "score_classifiers"),
    output:
        study.outputs("summarise_experiment"),
    log:
        study.log("summarise_experiment"),
    group:
        study.group("analyse")
    conda:
        "../envs/tables.yaml"
    resources:
        mem_mb=4000,
        runtime=study.runtime,
    shell:
        study.command("summarise_experiment")


rule all_experiments:
    """Make the final tables of every experiment in the config, from the real set."""
    input:
        study.results_of("summarise_experiment"),
