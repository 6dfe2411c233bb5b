import os
import sys
from pathlib import Path

from imaganation.errors import explain
from imaganation.study.layout import PLAN_VARIABLE, RESULTS
from imaganation.study.publish import publish
from imaganation.study.steps import Plan

try:
    publish(Plan.read(Path(os.environ[PLAN_VARIABLE])))
except OSError as error:
    sys.exit(f"Error: {explain(error)}")
print(f"The report is {(RESULTS / 'report.html').resolve()}")
