# Needs text-to-image models' pictures. Makes a study's sets of them, and their reference.


rule prompted:
    """
    Make an image set from one model's pictures, with each picture's prompt and its number of faces.
    """
    input:
        study.made_by(),
    output:
        study.outputs("prompted"),
    log:
        study.log("prompted"),
    group:
        study.group("measure")
    conda:
        "../envs/images.yaml"
    resources:
        mem_mb=4000,
        runtime=study.runtime,
    shell:
        study.command("prompted")


rule reference:
    """
    Make the shares that each prompt's pictures are compared with, from the user's reference table.
    """
    input:
        study.made_by("members"),
    output:
        study.outputs("reference"),
    log:
        study.log("reference"),
    group:
        study.group("analyse")
    conda:
        "../envs/images.yaml"
    resources:
        mem_mb=4000,
        runtime=study.runtime,
    shell:
        study.command("reference")
