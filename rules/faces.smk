# Needs the crawls, or the user's folder. Makes the real set, and votes from the user's metadata.


rule crop:
    """
    Make a crop of the largest face in each photograph of a crawl or a folder, and a table that says
    why any photograph gave none.
    """
    input:
        study.made_by("crawl"),
    output:
        study.outputs("crop"),
    log:
        study.log("crop"),
    group:
        study.group("prepare")
    conda:
        "../envs/images.yaml"
    # Sites are cropped side by side. A folder is one job, however large.
    threads: lambda wildcards: 8 if study.plan.steps[wildcards.key].supplied else 2
    resources:
        mem_mb=4000,
        runtime=study.runtime,
    shell:
        study.command("crop")


rule gather:
    """
    Make the real set by joining the crops of every site and folder, leaving out duplicates and
    excluded images.
    """
    input:
        study.made_by("crop"),
    output:
        study.outputs("gather"),
    log:
        study.log("gather"),
    group:
        study.group("prepare")
    conda:
        "../envs/images.yaml"
    resources:
        mem_mb=4000,
        runtime=study.runtime,
    shell:
        study.command("gather")


rule record_votes:
    """
    Make votes on the real images from the user's metadata. They are kept apart from the images, so
    that correcting a label does not retrain the study's generators.
    """
    input:
        study.made_by("crawl", "crop", "gather", "even_out"),
    output:
        study.outputs("record_votes"),
    log:
        study.log("record_votes"),
    group:
        study.group("prepare")
    conda:
        "../envs/tables.yaml"
    resources:
        mem_mb=4000,
        runtime=study.runtime,
    shell:
        study.command("record_votes")


rule all_faces:
    """
    Make the real set from the crawls or the user's folder, and stop there. In an audit, this crops
    every folder.
    """
    input:
        study.results_of("gather", "even_out"),
