"""Someone who opens `rules/` can read the study there."""

import re

from imaganation.engine.declare import DECLARED
from imaganation.engine.layout import WORKFLOW


def test_every_rule_has_a_docstring_of_one_or_two_sentences():
    files = [WORKFLOW / "Snakefile", *WORKFLOW.glob("rules/*.smk")]
    text = "\n".join(file.read_text() for file in files)
    docstrings = dict(re.findall(r'(?ms)^rule (\w+):\n(?: +"""(.*?)""")?', text))
    assert docstrings.keys() > DECLARED.keys()
    sentences = {rule: len(re.findall(r"\.(?:\s|$)", said)) for rule, said in docstrings.items()}
    assert [rule for rule, count in sentences.items() if count not in (1, 2)] == []
