# Each command installs what it lacks (system packages, .venv, NVIDIA's libraries) and builds what it needs.
#
#   make demo     k-means on handwritten digits, on the GPU if there is one. ARGS=points.npy uses other data.
#   make test     the C++, Ruby and Python tests. ARGS go to pytest.
#   make test-large
#                 arrays past 2^31 and 2^32 elements, and a full GPU. It takes most of each device's memory.
#   make test-gpu-sanitizers
#                 the GPU's tests under compute-sanitizer's memcheck and racecheck. ARGS go to pytest.
#   make wheel    a self-contained wheel for the Python in .venv, in dist/.
#   make test-packages
#                 installs the wheel, the gem, the CMake package and pip's builds elsewhere, and runs k-means from each.
#   make test-programs COUNT=100000 SEED=0 DEVICE=cpu
#                 random programs against NumPy, on every core. Each failure is printed as a script.
#   make test-sanitizers
#                 the C++, C and Python tests under AddressSanitizer and UndefinedBehaviorSanitizer.
#   make test-threads
#                 the tests with threads under ThreadSanitizer. For both, ARGS go to Python, in place of the tests.
#   make fuzz SECONDS=600 PARSERS='npy npz safetensors text einsum'
#                 libFuzzer on each parser in turn, under Clang's sanitizers. ARGS go to libFuzzer.
#   make bench    the benchmarks, written into docs/performance.md. ARGS go to `python -m bench`, and leave the page alone.
#   make conformance SUITE=folder
#                 the Array API standard's tests, from your copy of data-apis/array-api-tests. ARGS go to pytest.
#   make ruby-suite SUITE=folder
#                 Numo's or Cumo's own tests, from your copy of either. ARGS are test files, then test-unit's options.
#   make bench-ruby
#                 fused expressions from Ruby and from Python, side by side. ARGS go to `python -m bench.ruby`.
#   make lint     formatting, clang-tidy, ruff, mypy, RuboCop and RBS, and a build with warnings as errors.
#                 clang-tidy skips what has passed unchanged: see scripts/tidy.py.
#   make format   rewrites the sources in the project's format.
#
# WERROR=ON builds with warnings as errors, in the folder that `make lint` uses.

WERROR ?= OFF
JOBS ?= $(shell nproc)
SECONDS ?= 600
PARSERS ?= npy npz safetensors text einsum
GPU_CUDA_MAJOR = $(shell scripts/setup.sh gpu-major)
DEVICE ?= $(if $(GPU_CUDA_MAJOR),cuda,cpu)
# The pip packages that `make bench` compares with, beside NumPy.
PEERS ?= $(if $(filter cuda,$(DEVICE)),cupy-cuda$(GPU_CUDA_MAJOR)x torch 'jax[cuda$(GPU_CUDA_MAJOR)]',jax torch)

STRICT_BUILD := build/dev
BUILD := $(if $(filter ON,$(WERROR)),$(STRICT_BUILD),build/release)
BIN := $(CURDIR)/.venv/bin
# C++ programs find NVIDIA's pip packages through this.
export VIRTUAL_ENV := $(CURDIR)/.venv
export CMAKE_BUILD_PARALLEL_LEVEL := $(JOBS)

CXX_FILES = $(shell find include src bindings tests examples -name '*.[ch]pp' -o -name '*.[ch]' -o -name '*.cu' -o -name '*.cuh')
PYTHON := PYTHONPATH=$(CURDIR)/$(BUILD)/python $(BIN)/python
WITH_RUBY := RUBYLIB=$(CURDIR)/bindings/ruby/lib:$(CURDIR)/$(BUILD)/ruby

# $(call build,folder,targets,options). It forgets any other Python that the folder was configured with.
define build
cmake -S . -B $(1) -G Ninja --log-level=WARNING -DCMAKE_CXX_COMPILER_LAUNCHER=ccache \
  -DSTRIDA_WERROR=$(if $(filter $(STRICT_BUILD),$(1)),ON,OFF) -DSTRIDA_BUILD_TESTS=ON -DSTRIDA_BUILD_EXAMPLES=ON \
  -DSTRIDA_BUILD_RUBY=ON \
  -U'*Python_*' -U'nanobind_*' -U'NB_*' -DSTRIDA_BUILD_PYTHON=ON -DPython_EXECUTABLE=$(BIN)/python $(3)
cmake --build $(1) --target $(2)
endef

# $(call sanitized,sanitizers)
sanitized = -DSTRIDA_SANITIZE=$(1) -DCMAKE_CXX_COMPILER=clang++-19 -DCMAKE_C_COMPILER=clang-19 -DSTRIDA_BUILD_RUBY=OFF
ADDRESS_SANITIZERS := address,undefined

.PHONY: demo test test-programs test-large test-sanitizers test-threads fuzz test-gpu-sanitizers
.PHONY: wheel test-packages conformance ruby-suite bench bench-ruby lint format
.NOTPARALLEL:

demo:
	scripts/setup.sh build
	$(call build,$(BUILD),kmeans)
	$(BUILD)/examples/kmeans $(ARGS)

test:
	scripts/setup.sh build test
	$(call build,$(BUILD),all)
	ctest --test-dir $(BUILD) --parallel $(JOBS) --output-on-failure --no-tests=error
	$(WITH_RUBY) ruby -w bindings/ruby/test/run.rb
	$(PYTHON) -m pytest --numprocesses=$(JOBS) --maxprocesses=8 $(ARGS)

test-large:
	scripts/setup.sh build test
	$(call build,$(BUILD),strida_python)
	$(PYTHON) -m pytest -m large -rs $(ARGS)

test-gpu-sanitizers:
	scripts/setup.sh build test
	$(call build,$(BUILD),strida_python)
	for tool in memcheck racecheck; do PYTHONPATH=$(CURDIR)/$(BUILD)/python PYTHON=$(BIN)/python \
	  JOBS=$(JOBS) scripts/compute-sanitizer.sh $$tool -q $(ARGS) || exit; done

test-programs:
	scripts/setup.sh build test
	$(call build,$(BUILD),strida_python)
	cd tests/python && OPENBLAS_NUM_THREADS=1 $(PYTHON) -m programs --device $(DEVICE) --jobs $(JOBS) \
	  $(if $(COUNT),--count $(COUNT)) $(if $(SEED),--seed $(SEED)) $(ARGS)

test-sanitizers:
	scripts/setup.sh build test sanitizers
	$(call build,build/address,all,$(call sanitized,$(ADDRESS_SANITIZERS)))
	JOBS=$(JOBS) scripts/sanitize.sh address $(ARGS)

test-threads:
	scripts/setup.sh build test sanitizers
	$(call build,build/thread,strida_tests strida_cpu_tests strida_python,$(call sanitized,thread))
	JOBS=$(JOBS) scripts/sanitize.sh thread $(ARGS)

fuzz:
	scripts/setup.sh build sanitizers
	$(call build,build/fuzz,$(addprefix fuzz_,$(PARSERS)),$(call sanitized,$(ADDRESS_SANITIZERS)) -DSTRIDA_FUZZ=ON)
	for parser in $(PARSERS); do tests/fuzz/run.sh build/fuzz $$parser $(SECONDS) $(ARGS) || exit; done

# With the flags of $(BUILD), and the same name for the compiler, ccache has nearly every object after `make test`.
wheel:
	scripts/setup.sh build wheel
	CXX=$${CXX:-c++} CMAKE_CXX_COMPILER_LAUNCHER=ccache $(BIN)/python scripts/build_wheel.py STRIDA_WERROR=$(WERROR)

test-packages: wheel
	scripts/setup.sh test packages
	$(call build,$(BUILD),strida strida_python strida_ruby)
	$(BIN)/python -m pytest tests/install --build=$(BUILD) $(ARGS)

conformance:
	$(if $(SUITE),,$(error Give the folder of array-api-tests, with its array-api submodule: make conformance SUITE=folder))
	scripts/setup.sh build test conformance
	$(call build,$(BUILD),strida_python)
	PYTHONPATH=$(CURDIR)/$(BUILD)/python PYTHON=$(BIN)/python STRIDA_DEVICE=$(or $(STRIDA_DEVICE),$(DEVICE)) \
	  scripts/array-api-tests.sh "$(SUITE)" --numprocesses=$(JOBS) --maxprocesses=8 $(ARGS)

ruby-suite:
	$(if $(SUITE),,$(error Give the folder of numo-narray or of cumo: make ruby-suite SUITE=folder))
	scripts/setup.sh build test
	$(call build,$(BUILD),strida_ruby)
	$(WITH_RUBY) STRIDA_DEVICE=$(or $(STRIDA_DEVICE),$(DEVICE)) ruby bindings/ruby/tools/run_suite.rb "$(SUITE)" $(ARGS)

bench-ruby:
	scripts/setup.sh build
	$(call build,$(BUILD),strida_python strida_ruby)
	$(WITH_RUBY) $(PYTHON) -m bench.ruby $(DEVICE) $(ARGS)

bench:
	scripts/setup.sh build bench
	$(if $(PEERS),$(BIN)/pip install --quiet $(PEERS) || echo "Going on without the peers that are missing.")
	$(call build,$(BUILD),strida_python)
	$(PYTHON) -m bench $(DEVICE) --results build/bench/$(DEVICE).json $(ARGS)
	$(if $(ARGS),,rm -f build/bench/$(DEVICE)-network.json)
	-$(if $(ARGS),,$(PYTHON) -m bench.network $(DEVICE) --results build/bench/$(DEVICE)-network.json)
	$(if $(ARGS),,$(PYTHON) -m bench.report build/bench/$(DEVICE).json $$(find build/bench -name $(DEVICE)-network.json))

lint:
	scripts/setup.sh build lint
	@clang-format-19 --dry-run --Werror $(CXX_FILES)
	$(BIN)/ruff format --check
	$(BIN)/ruff check
	$(BIN)/mypy
	rubocop
	ruby -e 'load Gem.bin_path("rbs", "rbs")' -- -I bindings/ruby/sig validate --silent
	$(call build,$(STRICT_BUILD),all)
	$(BIN)/python scripts/tidy.py --jobs=$(JOBS) $(STRICT_BUILD)

format:
	scripts/setup.sh lint
	@clang-format-19 -i $(CXX_FILES)
	$(BIN)/ruff check --select I --fix
	$(BIN)/ruff format
	rubocop --fix-layout
