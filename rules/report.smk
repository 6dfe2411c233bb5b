# Needs the comparison. Makes the report, and copies the current results to stable names.


rule report_page:
    """Draw the report, its figures and its tables."""
    input:
        analysis=study.given("analysis"),
        arms=study.given("arms"),
        sources=study.given("sources"),
        sections=study.given("sections"),
    output:
        report="results/report/{key}/report.html",
        record="results/report/{key}/provenance.json",
    log:
        "logs/report/{key}.log",
    group:
        "analyse"
    conda:
        "../envs/images.yaml"
    resources:
        mem_mb=4000,
        runtime=30,
    params:
        script=study.script("report_page"),
    shell:
        RUN


rule publish:
    """Copy the current keys' results to names that never change, and list them in a manifest."""
    input:
        study.outputs(rules),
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
        script=study.script("publish"),
    shell:
        "{params.script} 2>&1 | tee -a {log}"
