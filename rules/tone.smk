# Needs image sets, or a lens's photographs. Makes measured skin tone, its votes and comparisons.


rule measure_tone:
    """Make a table of each face's measured skin tone from an image set."""
    input:
        study.made_by(*SETS, "degrade"),
    output:
        study.outputs("measure_tone"),
    log:
        study.log("measure_tone"),
    group:
        study.group("measure")
    conda:
        "../envs/images.yaml"
    resources:
        mem_mb=4000,
        runtime=study.runtime,
    shell:
        study.command("measure_tone")


rule tone_votes:
    """Make votes on a question from the measured lightness of each face."""
    input:
        study.made_by("measure_tone"),
    output:
        study.outputs("tone_votes"),
    log:
        study.log("tone_votes"),
    group:
        study.group("analyse")
    conda:
        "../envs/images.yaml"
    resources:
        mem_mb=4000,
        runtime=study.runtime,
    shell:
        study.command("tone_votes")


rule compare_tones:
    """
    Make a comparison of each generator's distribution of skin tone with the real one, from the
    measured tones.
    """
    input:
        study.made_by("measure_tone"),
    output:
        study.outputs("compare_tones"),
    log:
        study.log("compare_tones"),
    group:
        study.group("analyse")
    conda:
        "../envs/images.yaml"
    resources:
        mem_mb=4000,
        runtime=study.runtime,
    shell:
        study.command("compare_tones")


rule lens:
    """
    Make a table of paired skin tones from photographs with and without a filter. The photographs'
    file names are kept apart, in private files.
    """
    input:
        study.made_by(),
    output:
        study.outputs("lens"),
    log:
        study.log("lens"),
    group:
        study.group("measure")
    conda:
        "../envs/images.yaml"
    resources:
        mem_mb=4000,
        runtime=study.runtime,
    shell:
        study.command("lens")


rule compare_pairs:
    """
    Make tests of what a filter or a translation changed in each group, from the measured pairs of
    faces.
    """
    input:
        study.made_by("lens", "translate", "probe"),
    output:
        study.outputs("compare_pairs"),
    log:
        study.log("compare_pairs"),
    group:
        study.group("analyse")
    conda:
        "../envs/images.yaml"
    resources:
        mem_mb=4000,
        runtime=study.runtime,
    shell:
        study.command("compare_pairs")


rule all_tone:
    """Make every comparison of skin tone from the image sets and the pairs, and stop there."""
    input:
        study.results_of("compare_tones", "compare_pairs"),
