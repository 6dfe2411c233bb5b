# Needs sites.tsv and the network. Makes an image set of each site's portraits, as they were served.


rule crawl:
    """Crawl one site. Only a change to its row, or to `crawl.snapshot`, crawls it again."""
    output:
        images="results/crawls/{site}/{key}/images.parquet",
        summary="results/crawls/{site}/{key}/summary.json",
        record="results/crawls/{site}/{key}/provenance.json",
    log:
        "logs/crawls/{site}/{key}.log",
    localrule: True
    conda:
        "../envs/images.yaml"
    params:
        script=study.script("crawl"),
    shell:
        RUN


rule all_crawls:
    input:
        study.outputs(rules, "crawl"),
