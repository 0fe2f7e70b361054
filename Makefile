PYTHON ?= python3
PYTHON_VERSION := $(strip $(shell cat .python-version))
BIN := .venv/bin
UV := .tools/uv/bin/uv
INSTALL := $(UV) pip install -q --python $(BIN)/python
COMPILE := $(UV) pip compile -q --universal --python-version $(PYTHON_VERSION) --no-header --no-annotate pyproject.toml
export DENO_NO_UPDATE_CHECK := 1
PACKAGES := core precompute dashboard cli

.PHONY: install install-photos demo lint test pytest test-photos pins starter

# A .venv of another Python version, or whose interpreter is gone, is replaced.
ifeq ($(filter $(PYTHON_VERSION).%,$(shell $(BIN)/python --version 2>/dev/null)),)
.PHONY: .venv/pyvenv.cfg
endif

install: .venv/installed

install-photos: .venv/photos-installed

demo: install
	$(BIN)/horace demo

lint: .venv/dev-installed .typing
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/deno lint -q
	$(BIN)/deno fmt -q --check
	$(BIN)/mypy
	PYTHONPATH=.typing $(BIN)/lint-imports

# mypy without its cache takes minutes on one core, so it runs beside the tests.
test: .venv/dev-installed .typing
	$(MAKE) --no-print-directory --jobs=2 lint pytest

pytest: .venv/dev-installed
	$(BIN)/pytest --numprocesses=auto --maxprocesses=4 --dist=loadfile --no-loadscope-reorder

test-photos: .venv/dev-installed .venv/photos-installed
	$(BIN)/pytest tests/precompute/photos/test_pretrained_models.py

# Refits the starter model that ships in the package.
starter: install
	$(BIN)/python -m horace.precompute.pipeline.starter_training

# Heroku installs requirements.txt and nothing else, so that file ends with the project itself.
# It is not editable there, because the buildpack moves the build.
# With --only-binary, pip on another Python version stops at CatBoost rather than start a source build.
pins: | $(UV)
	$(COMPILE) --upgrade --extra dev -o requirements-dev.txt
	$(COMPILE) --upgrade -c requirements-dev.txt --only-binary catboost --emit-build-options -o requirements.txt
	echo . >> requirements.txt

# Run from /, because in this directory a pyenv shim fails if .python-version names a version that it lacks.
$(UV):
	cd / && $(PYTHON) -m venv --clear "$(CURDIR)/.tools/uv"
	.tools/uv/bin/python -m pip install -q uv

# uv downloads this Python version if it is not installed.
.venv/pyvenv.cfg: | $(UV)
	$(UV) venv -q --clear --python $(PYTHON_VERSION) .venv

.venv/installed: .venv/pyvenv.cfg pyproject.toml requirements.txt | $(UV)
	sed 's/^\.$$/-e ./' requirements.txt | $(INSTALL) --compile-bytecode -r -
	touch $@

.venv/dev-installed: requirements-dev.txt .venv/installed
	$(INSTALL) -r requirements-dev.txt
	touch $@

.venv/photos-installed: .venv/installed
	$(INSTALL) -c requirements-dev.txt -e '.[photos]'
	touch $@

# mypy and import-linter read directories, and cannot follow the package-dir mapping.
.typing:
	mkdir -p .typing/horace
	$(foreach package,$(PACKAGES),ln -s ../../$(package) .typing/horace/$(package);)
