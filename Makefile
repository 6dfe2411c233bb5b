PYTHON ?= python3
# pip takes this platform's default build, which on Linux brings CUDA.
TORCH ?= torch==2.13.0
BIN := .venv/bin
export PATH := $(CURDIR)/$(BIN):$(PATH)

.PHONY: install demo test test-slow truth gpu-check lint docs dag lock

install: .venv/installed

.venv/installed: requirements/lock.txt pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --disable-pip-version-check uv '$(TORCH)'
	$(BIN)/uv pip install --quiet --python $(BIN)/python --compile-bytecode --no-deps -r requirements/lock.txt
	$(BIN)/uv pip install --quiet --python $(BIN)/python --no-deps --no-build-isolation -e .
	touch $@

demo: install
	$(BIN)/imaganation run

test: install
	$(BIN)/pytest -n 2 --dist loadgroup

test-slow: install
	$(BIN)/pytest -n 2 --dist loadgroup -m slow

# Verdicts where the truth is known, on real faces. docs/development.md says what DATA must hold.
truth: install
	$(BIN)/snakemake --cores all --snakefile benchmarks/truth/Snakefile --directory '$(OUT)' \
		--config data='$(abspath $(DATA))'

# Needs no network. Labelling is timed on random weights. Each model races its plain loop for 40 seconds.
gpu-check: install
	$(BIN)/python -c "from imaganation.gans.machine import choose_device; \
		exit(choose_device().type != 'cuda' and 'There is no GPU here.')"
	$(BIN)/pytest -q tests/gans/test_gpu.py tests/machine/test_converted.py \
		tests/translation/test_cyclegan.py
	$(BIN)/python benchmarks/labelling.py device
	for model in dcgan wgan progan adagan cyclegan; do \
		$(BIN)/python benchmarks/training.py --model $$model --seconds 40 --json || exit; done

lint: install
	$(BIN)/ruff check --no-cache .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache
	$(BIN)/snakefmt --check Snakefile rules
	$(BIN)/snakemake --lint

docs: install
	$(BIN)/python -m imaganation.config.reference > docs/config.md

# Needs Graphviz. An arrow that a longer path implies is left out.
dag: install
	$(BIN)/snakemake --rulegraph --quiet all | sed 's/color = "[^"]*"/color = "#1f4e8c"/' \
		| tred | dot -Tsvg | grep -v '^<!--.*-->$$' > docs/dag.svg

# Add UPGRADE=--upgrade to move every package to its newest release.
lock: install
	$(BIN)/uv pip compile --quiet pyproject.toml requirements/extra.txt --all-extras --group dev \
		--override requirements/overrides.txt --universal --python-version 3.11 \
		--no-header --no-annotate $(UPGRADE) -o requirements/lock.txt
	grep -v "sys_platform == 'never'" requirements/lock.txt > requirements/lock.new
	mv requirements/lock.new requirements/lock.txt
