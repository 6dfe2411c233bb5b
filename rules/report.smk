# Needs the comparison. Makes the report, and copies the current results to stable names.


rule report_page:
    """Make the report, with its figures and tables, from the results of the analysis."""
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
    """
    Copy the results of the current config to names that never change, such as results/report.html,
    and list the steps behind them in a manifest.
    """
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
