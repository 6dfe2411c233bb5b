"""Run roc-validator offline. Its cache is given the JSON-LD context that it would download."""

import json
import os
import subprocess
from pathlib import Path

from requests import Request
from requests_cache import CachedRequest, CachedResponse, CachedSession

from tests.studies import BIN

CONTEXT = "https://w3id.org/ro/crate/1.1/context"
# The terms of RO-Crate 1.1 that our crates may use. Any other fails the validation.
SCHEMA_ORG = """about ComputerLanguage contentSize CreateAction CreativeWork Dataset datePublished
    description encodingFormat endTime hasPart identifier instrument isBasedOn license mainEntity
    mentions name object programmingLanguage result SoftwareSourceCode startTime url version"""
TERMS = {name: f"http://schema.org/{name}" for name in SCHEMA_ORG.split()} | {
    "File": "http://schema.org/MediaObject",
    "ComputationalWorkflow": "https://bioschemas.org/ComputationalWorkflow",
    "conformsTo": "http://purl.org/dc/terms/conformsTo",
}


def validate(crate, scratch):
    """The validator's report. `IMAGANATION_TEST_CONTEXT` may name the whole published context."""
    whole = os.environ.get("IMAGANATION_TEST_CONTEXT")
    body = Path(whole).read_bytes() if whole else json.dumps({"@context": TERMS}).encode()
    cache, report = scratch / "validator-cache", scratch / "validation.json"
    with CachedSession(str(cache), backend="sqlite") as session:
        request = Request("GET", CONTEXT).prepare()
        reply = CachedResponse(content=body, status_code=200, url=CONTEXT)
        reply.request = CachedRequest.from_request(request)
        reply.headers["Content-Type"] = "application/ld+json"
        session.cache.responses[session.cache.create_key(request)] = reply
    options = ["--offline", "--cache-path", cache, "--profile-identifier", "workflow-run-crate-0.5"]
    options += ["--output-format", "json", "--output-file", report]
    done = subprocess.run(
        [BIN / "rocrate-validator", "--no-interactive", "validate", *options, crate],
        capture_output=True,
        text=True,
    )
    assert report.exists(), done.stdout + done.stderr
    return json.loads(report.read_text())
