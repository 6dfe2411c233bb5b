# Needs sites.tsv and the network. Makes an image set of each site's portraits.


rule crawl:
    """
    Make an image set of one site's portraits from its web pages. The site is crawled again only if
    its row in sites.tsv or `crawl.snapshot` changes.
    """
    input:
        study.made_by(),
    output:
        study.outputs("crawl"),
    log:
        study.log("crawl"),
    localrule: True
    conda:
        "../envs/images.yaml"
    shell:
        study.command("crawl")


rule all_crawls:
    """Make the image set of every site in sites.tsv from its web pages, and stop there."""
    input:
        study.results_of("crawl"),
