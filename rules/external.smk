# Needs folders of images from elsewhere. Makes sets of them that can be compared.
# A study that trains nothing is an audit: all its folders, the real one too, get one format.


rule external:
    """
    Make an image set from a folder of images that were generated elsewhere, cropped as the real set
    was.
    """
    input:
        study.made_by(),
    output:
        study.outputs("external"),
    log:
        study.log("external"),
    group:
        study.group("measure")
    conda:
        "../envs/images.yaml"
    resources:
        mem_mb=4000,
        runtime=study.runtime,
    shell:
        study.command("external")


rule survey:
    """Make a table of where the face is in each image, from one folder of an audit."""
    input:
        study.made_by(),
    output:
        study.outputs("survey"),
    log:
        study.log("survey"),
    group:
        study.group("prepare")
    conda:
        "../envs/images.yaml"
    resources:
        mem_mb=4000,
        runtime=study.runtime,
    shell:
        study.command("survey")


rule choose_format:
    """
    Choose one framing, size and compression for all of an audit's folders, from their surveys. It
    is the poorest that any folder has, so that every folder can be brought to it.
    """
    input:
        study.made_by("survey"),
    output:
        study.outputs("choose_format"),
    log:
        study.log("choose_format"),
    group:
        study.group("prepare")
    conda:
        "../envs/images.yaml"
    resources:
        mem_mb=4000,
        runtime=study.runtime,
    shell:
        study.command("choose_format")


rule even_out:
    """
    Make an image set from one folder of an audit, by cropping its faces in the format that
    `choose_format` chose.
    """
    input:
        study.made_by("survey", "choose_format"),
    output:
        study.outputs("even_out"),
    log:
        study.log("even_out"),
    group:
        study.group("prepare")
    conda:
        "../envs/images.yaml"
    resources:
        mem_mb=4000,
        runtime=study.runtime,
    shell:
        study.command("even_out")
