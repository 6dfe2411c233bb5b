# Needs the real set and a source of faces. Makes a CycleGAN per seed, and its translations.


rule source:
    """
    Make CycleGAN's source set from its photographs, cropped as the real set was. Some faces of each
    group are held out, to be translated later.
    """
    input:
        study.made_by("gather"),
    output:
        study.outputs("source"),
    log:
        study.log("source"),
    group:
        study.group("prepare")
    conda:
        "../envs/images.yaml"
    resources:
        mem_mb=4000,
        runtime=study.runtime,
    shell:
        study.command("source")


rule train_cyclegan:
    """
    Make the weights and loss log of one seed's CycleGAN from the source set and the real set. A
    second try carries on from the last checkpoint, as for `train`.
    """
    input:
        study.made_by("source", "gather"),
    output:
        study.outputs("train_cyclegan"),
    log:
        study.log("train_cyclegan"),
    conda:
        "../envs/networks.yaml"
    threads: 1
    resources:
        gpu=1,
        mem_mb=16000,
        runtime=study.runtime,
    shell:
        study.command("train_cyclegan")


rule translate:
    """
    Make translations of the held-out source faces with every seed's CycleGAN, and a table of each
    face's skin tone before and after.
    """
    input:
        study.made_by("source", "train_cyclegan", "measure_tone"),
    output:
        study.outputs("translate"),
    log:
        study.log("translate"),
    group:
        study.group("measure")
    conda:
        "../envs/networks.yaml"
    resources:
        mem_mb=4000,
        runtime=study.runtime,
    shell:
        study.command("translate")
