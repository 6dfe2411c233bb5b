# Needs image sets, or a lens's photographs. Makes measured skin tone, its votes and comparisons.


rule measure_tone:
    """Measure the skin tone of each face of a set."""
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
    """Turn measured lightness into votes on a question."""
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
    """Compare each generator's distribution of skin tone with the real one."""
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
    """Measure each face with and without a filter. File names go into private files."""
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
    """Test what a filter or a translation changed, by group."""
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
    input:
        study.results_of("compare_tones", "compare_pairs"),
