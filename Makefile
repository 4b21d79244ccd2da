# A thin front to CMake. Each target installs what it lacks; `make help` lists them.

BUILD ?= build
VENV ?= .venv
PREFIX ?= /usr/local
JOBS ?= $(shell nproc)
FUZZ_SECONDS ?= 300
APT ?= yes

packages = $(if $(filter yes,$(APT)),scripts/install-packages build $(1))
configure = CMAKE_GENERATOR=$$(command -v ninja >/dev/null && echo Ninja || echo "Unix Makefiles") \
	cmake -S . --log-level=WARNING -B $(1) $(CMAKE_FLAGS)
compile = cmake --build $(1) --parallel $(JOBS)
environment = { test -x $(VENV)/bin/pip || python3 -m venv $(VENV); } && \
	$(VENV)/bin/pip install --quiet --no-compile --requirement scripts/requirements-$(1).txt && \
	$(VENV)/bin/pip install --quiet --no-compile --no-deps --requirement scripts/requirements-alone.txt
# Tests start Python many times, so its bytecode is kept. They also wait for mpirun and for links,
# so there is one worker more than there are cores, and idle threads must sleep.
pytest = OMP_WAIT_POLICY=passive PYTHONDONTWRITEBYTECODE= PYTHONPYCACHEPREFIX=$(abspath $(VENV))/bytecode \
	$(VENV)/bin/python -m pytest -q --numprocesses $$(($(JOBS) + 1)) --maxprocesses 4 --dist loadfile

.PHONY: all demo test sanitize races lint fuzz bench install wheel wheel-test clean help
.NOTPARALLEL:
.SILENT:

all: ## build build/trackgrad and the library
	$(call packages)
	test -f $(BUILD)/cmake_install.cmake -a -z "$(CMAKE_FLAGS)" || \
		$(call configure,$(BUILD)) -DTRACKGRAD_TESTS=OFF
	$(call compile,$(BUILD)) --target trackgrad trackgrad_shared

demo: all ## train on made-up data, and see gt reach the optimum where dsgd does not
	scripts/demo $(BUILD)/trackgrad $(BUILD)/demo

test: ## run all tests; ARGS go to pytest
	$(call packages,test)
	$(call configure,$(BUILD)) -DTRACKGRAD_TESTS=ON
	$(call compile,$(BUILD))
	cd $(BUILD) && ctest --output-on-failure --parallel $(JOBS)
	$(call environment,test)
	for folder in $(wildcard tests/cli tests/python); do \
		TRACKGRAD=$(abspath $(BUILD))/trackgrad $(pytest) $$folder $(ARGS) \
		|| exit; done

sanitize: ## run the C and command-line tests under ASan and UBSan
	$(call packages,test)
	$(call configure,$(BUILD)-sanitize) -DTRACKGRAD_SANITIZE=address,undefined
	$(call compile,$(BUILD)-sanitize)
	cd $(BUILD)-sanitize && ctest --output-on-failure --parallel $(JOBS)
	$(call environment,test)
	TRACKGRAD=$(abspath $(BUILD))-sanitize/trackgrad $(pytest) tests/cli \
		--ignore tests/cli/test_install.py -k 'not test_the_claim_holds' $(ARGS)

races: ## run the threaded code under ThreadSanitizer
	$(call packages,races)
	$(call configure,$(BUILD)-races) -DCMAKE_C_COMPILER=clang -DTRACKGRAD_SANITIZE=thread \
		-DTRACKGRAD_MPI=OFF
	$(call compile,$(BUILD)-races) --target test_threads
	scripts/races $(BUILD)-races/tests/test_threads

lint: ## check format, static analysis, types, layers and circles
	$(call packages,lint)
	$(call configure,$(BUILD)) -DTRACKGRAD_TESTS=ON
	$(call compile,$(BUILD)) --target trackgrad
	$(call environment,test)
	scripts/lint $(abspath $(BUILD) $(VENV))

fuzz: ## fuzz each parser, or those named in ARGS, for FUZZ_SECONDS
	$(call packages,fuzz)
	$(call configure,$(BUILD)-fuzz) -DCMAKE_C_COMPILER=clang -DTRACKGRAD_FUZZ=ON \
		-DTRACKGRAD_SANITIZE=address,undefined
	scripts/fuzz $(BUILD)-fuzz $(FUZZ_SECONDS) $(ARGS)

bench: all ## time trackgrad beside NumPy, JAX and PyTorch; ARGS go to bench/run.py
	$(call packages,bench)
	$(call environment,bench)
	TRACKGRAD=$(abspath $(BUILD))/trackgrad $(VENV)/bin/python bench/run.py $(ARGS)

install: all ## install the command, the library and its headers under DESTDIR and PREFIX
	DESTDIR="$(DESTDIR)" cmake --install $(BUILD) --prefix "$(PREFIX)"

wheel: ## put a manylinux wheel in dist/; needs micromamba
	$(if $(filter yes,$(APT)),scripts/install-packages wheel)
	test -x $(BUILD)-wheel/venv/bin/pip || python3 -m venv $(BUILD)-wheel/venv
	$(BUILD)-wheel/venv/bin/pip install --quiet --requirement scripts/requirements-wheel.txt
	CMAKE_BUILD_PARALLEL_LEVEL=$(JOBS) \
		$(BUILD)-wheel/venv/bin/python scripts/build_wheel.py $(BUILD)-wheel dist

wheel-test: ## test the newest manylinux wheel in dist/
	$(call packages,test)
	$(call environment,test)
	WHEEL=$$(ls -t dist/*manylinux*.whl | head -1) $(pytest) tests/wheel $(ARGS)

clean: ## remove what was built
	rm -rf $(BUILD) $(BUILD)-sanitize $(BUILD)-races $(BUILD)-fuzz $(BUILD)-wheel

help: ## show this list
	awk -F ':.*## ' '/^[a-z-]+:.*## / { printf "make %-10s %s\n", $$1, $$2 }' Makefile
