# Needs the real set and its metadata. Makes what the experiments train on, and their tables.
# Training, sampling and labelling are the study's own rules.


rule hold_out:
    """Set aside real faces that no remedy, classifier or later generation trains on."""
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
    """Draw a training set with a given share of the minority."""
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
    """Say how often training draws each image, to reach the target share."""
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
    """Keep a generator's samples by quota, to reach the target share."""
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
    """Mix the last generation's samples with real faces, to train the next."""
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
    """Train a classifier on each kind of data, and test it on unseen real faces."""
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
    """Count the minority in each set of an experiment, and measure its quality."""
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
    """Give each condition of an experiment its intervals over seeds."""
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
    input:
        study.results_of("summarise_experiment"),
