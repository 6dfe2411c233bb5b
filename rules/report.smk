# Needs the comparison. Makes the report, and copies the current results to stable names.


rule report_page:
    """Draw the report, its figures and its tables."""
    input:
        study.made_by(
            *SETS,
            "degrade",
            "features",
            "crawl",
            "train",
            "choose_format",
            "record_votes",
            "probe",
            "collect_votes",
            "own_votes",
            "compare",
            "compare_tones",
            "lens",
            "translate",
            "compare_pairs",
            "summarise_experiment",
        ),
    output:
        study.outputs("report_page"),
    log:
        study.log("report_page"),
    group:
        study.group("analyse")
    conda:
        "../envs/images.yaml"
    resources:
        mem_mb=4000,
        runtime=study.runtime,
    shell:
        study.command("report_page")


rule publish:
    """Copy the current keys' results to names that never change, and list them in a manifest."""
    input:
        study.results_of(),
        study.outdated(),
    output:
        report="results/report.html",
        comparison="results/comparison.csv",
        manifest="results/manifest.json",
        marker=study.plan.marker,
    log:
        "logs/publish.log",
    localrule: True
    conda:
        "../envs/tables.yaml"
    params:
        script=study.script("publish.py"),
    shell:
        "{params.script} 2>&1 | tee -a {log}"
