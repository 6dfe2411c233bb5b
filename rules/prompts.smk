# Needs text-to-image models' pictures. Makes a study's sets of them, and their reference.


rule prompted:
    """Read one model's pictures with their prompts, and count the faces in each."""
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
    """Read each prompt's shares from the user's table."""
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
