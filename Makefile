PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
KERNELS := hider_c/_core hider_c/rivals/_kernels
BUILD_INPUTS := pyproject.toml setup.py $(wildcard $(KERNELS:=/*.pyx) $(KERNELS:=/*.pxd) $(KERNELS:=/*.h))

.PHONY: demo test lint clean

demo: $(VENV)/.built
	$(BIN)/python examples/acid_plant/demo.py

test: $(VENV)/.test
	$(BIN)/python -m pytest -n auto $(PYTEST_ARGS)

lint: $(VENV)/.test $(VENV)/.lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	PATH="$(abspath $(BIN)):$$PATH" cython-lint $(KERNELS)
	$(BIN)/mypy
	$(BIN)/python -m mypy.stubtest $(subst /,.,$(KERNELS)) --mypy-config-file pyproject.toml --allowlist .ci/stubtest-allowlist
	$(BIN)/lint-imports

clean:
	rm -rf $(VENV) build dist out *.egg-info $(KERNELS:=/*.so)

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

$(VENV)/.built: $(BUILD_INPUTS) | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable .
	touch $@

$(VENV)/.test $(VENV)/.lint: $(VENV)/.%: $(BUILD_INPUTS) | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable ".[$*]"
	touch $@ $(VENV)/.built
