# The same packages as pyproject.toml, from conda-forge. tests/test_project.py keeps the two in step.
name: crowdtext
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python>=3.11,<3.14
  - pip
  - huggingface_hub>=1
  - jinja2>=3.1
  - joblib>=1.4
  - numpy>=2
  - openpyxl>=3.1
  - pandas>=2.2
  - peft>=0.18
  - pooch>=1.8
  - py-cpuinfo>=9
  - pyarrow>=15
  - pydantic>=2.7
  - pytorch>=2.6
  - rapidfuzz>=3.9
  - regex>=2024.5
  - safetensors>=0.4
  - scipy>=1.15
  - threadpoolctl>=3.5
  - tqdm>=4.66
  - transformers>=5
  # Notebooks
  - ipykernel>=6.29
  - ipywidgets>=8
  - jupyterlab>=4
  - matplotlib-base>=3.9
  - papermill>=2.6
  - pyyaml>=6
  - seaborn>=0.13
  # Development
  - hatchling>=1.25
  - hypothesis>=6.100
  - jiwer>=3
  - mypy>=1.11
  - nbval>=0.11
  - pandas-stubs>=2.2
  - pytest>=8
  - ruff>=0.6
  - scikit-learn>=1.5
  - types-pyyaml>=6
  # conda-forge lacks some of these, and its sentence-transformers may hold transformers below 5.
  - pip:
      - breame>=0.1.2
      - crowd-kit>=1.4
      - jellyfish>=1.1
      - num2words>=0.5.14
      - playwright>=1.45
      - pocketsphinx>=5.0.4
      - sentence-transformers>=5
      - symspellpy>=6.9
      - --editable .
