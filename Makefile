PROFILE ?= demo
PYTHON ?= python3
# Point VENV at a conda environment made from environment.yml to use that instead.
VENV ?= .venv
NOTEBOOKS ?= $(basename $(notdir $(sort $(wildcard notebooks/*.ipynb))))

BIN := $(abspath $(VENV))/bin
INSTALLED := $(VENV)/.crowdtext-installed
CHECK_PYTHON := import sys; (3, 11) <= sys.version_info[:2] < (3, 14) or sys.exit( \
	"crowdtext needs Python 3.11 to 3.13, and %s is %s. Name another, as in make PYTHON=python3.13, " \
	"and delete $(VENV) if it is there." % (sys.executable, sys.version.split()[0]))
SCOREBOARD := 09_scoreboard
RUNS := $(or $(CROWDTEXT_RUNS),runs)/$(PROFILE)

export PATH := $(BIN):$(PATH)
# glibc would hand each large tensor back to the system and fault it in again on the next step.
export MALLOC_MMAP_MAX_ ?= 0
export MALLOC_TRIM_THRESHOLD_ ?= 4000000000
# Huge pages for those tensors, where the kernel gives them only on request.
export GLIBC_TUNABLES ?= glibc.malloc.hugetlb=1
# pip compiles nothing here, so Python must keep what it compiles, or every start-up pays for it again.
unexport PYTHONDONTWRITEBYTECODE
# Kernels start in notebooks/, where a relative path would mean something else.
ifdef CROWDTEXT_DATA
override export CROWDTEXT_DATA := $(abspath $(CROWDTEXT_DATA))
endif

.PHONY: demo reproduce test nbval lint results redraw bench publish scoreboard notebooks lab
.NOTPARALLEL:

demo:
	$(MAKE) reproduce PROFILE=demo

reproduce: $(INSTALLED)
	@test -d params/$(PROFILE) || { echo "PROFILE is '$(PROFILE)': choose demo, cpu or paper." >&2; exit 2; }
	@mkdir -p $(RUNS)
	@for name in $(NOTEBOOKS); do \
		echo "== $$name ($(PROFILE))"; \
		$(BIN)/papermill notebooks/$$name.ipynb $(RUNS)/$$name.ipynb -f params/$(PROFILE)/$$name.yaml \
			$(if $(SCHEDULER),$$(grep -q ^scheduler: params/$(PROFILE)/$$name.yaml && echo -p scheduler $(SCHEDULER))) \
			--log-output --no-progress-bar --log-level WARNING || exit; \
	done
	@echo "The executed notebooks are in $(RUNS)."

lint: $(INSTALLED)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

test nbval results: export PYTHONPATH := $(CURDIR)/tools/startup$(if $(PYTHONPATH),:$(PYTHONPATH))

# Lint runs beside the results, and so do two halves of the notebooks, a core each.
# Those that share cached steps are in one half.
FIRST_HALF = $(filter 05_% 06_% 13_% 17_%,$(NOTEBOOKS))
test: $(INSTALLED)
	printf '%s\n' lint results | xargs -P 2 -n 1 $(MAKE)
	OMP_NUM_THREADS=1 $(BIN)/pytest --numprocesses 2 --dist worksteal
	printf '%s\n' '$(FIRST_HALF)' '$(filter-out $(FIRST_HALF),$(NOTEBOOKS))' | xargs -P 2 -I {} $(MAKE) nbval NOTEBOOKS={}

# Stored outputs are made and checked alike, since the device and the threads change how sums round.
AS_STORED := CROWDTEXT_DEVICE=cpu OMP_NUM_THREADS=1
# nbval gets an empty cache, so that it really trains.
# Its second pass, over the notebooks that train, must get the same outputs from the cache alone.
NBVAL := $(AS_STORED) $(BIN)/pytest --quiet --nbval --nbval-current-env
TRAINING = $(filter 02_% 03_% 05_% 06_% 07_% 11_% 13_% 16_% 17_% 18_%,$(NOTEBOOKS))
nbval: $(INSTALLED)
	export CROWDTEXT_RUNS=$$(mktemp -d) && trap 'rm -rf "$$CROWDTEXT_RUNS"' EXIT && \
		$(NBVAL) $(NOTEBOOKS:%=notebooks/%.ipynb) $(if $(TRAINING),&& \
		PYTHONSTARTUP="$(CURDIR)/tests/forbid_training.py" $(NBVAL) $(TRAINING:%=notebooks/%.ipynb) && \
		test -e "$$CROWDTEXT_RUNS/training was forbidden")

results: $(INSTALLED)
	$(BIN)/python -m tools.results

redraw: $(INSTALLED)
	$(BIN)/python -m tools.results --write
	$(MAKE) scoreboard

bench: $(INSTALLED)
	$(BIN)/python -m tools.bench $(PARTS)

publish: $(INSTALLED)
	$(BIN)/python -m tools.publish $(PROFILE) $(filter-out $(SCOREBOARD),$(NOTEBOOKS))
	$(MAKE) scoreboard

scoreboard: $(INSTALLED)
	$(MAKE) reproduce PROFILE=cpu NOTEBOOKS=$(SCOREBOARD)
	$(BIN)/python -m tools.publish cpu $(SCOREBOARD)
	$(BIN)/python -m tools.headline

notebooks:
	$(AS_STORED) $(MAKE) demo
	$(AS_STORED) $(BIN)/python -m tools.store_outputs

# It serves the whole checkout, which the notebooks link to. Autosave is off, so running one changes no file.
lab: $(INSTALLED)
	JUPYTER_CONFIG_PATH="$(CURDIR)/tools/jupyter" $(BIN)/jupyter lab --LabApp.default_url=/lab/tree/notebooks $(LAB_OPTIONS)

# torch goes first, so that no other package pulls in another build of it.
# A conda environment keeps conda's own versions, which pip would replace to meet the constraints.
# The pinned pocketsphinx has no wheel for Python 3.12, which takes the newest release that has one.
$(INSTALLED): pyproject.toml constraints.txt
	@$(or $(wildcard $(BIN)/python),$(PYTHON)) -c '$(CHECK_PYTHON)'
	test -x $(BIN)/python || $(PYTHON) -m venv $(VENV)
	sed "$$($(BIN)/python -V | grep -qF ' 3.12.' && echo /^pocketsphinx/d)" constraints.txt > $(VENV)/constraints.txt
	test -d $(VENV)/conda-meta || $(BIN)/python -m pip install --quiet --no-compile torch==2.13.0 \
		--constraint $(VENV)/constraints.txt
	$(BIN)/python -m pip install --quiet --no-compile --prefer-binary --editable '.[notebooks,dev]' \
		$(if $(wildcard $(VENV)/conda-meta),,--constraint $(VENV)/constraints.txt)
	touch $@
