name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-latest
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      # On Linux, pip alone would take torch's CUDA build, of several gigabytes.
      - name: Install torch's CPU build
        run: |
          python -m venv .venv
          pipx run uv pip install --python .venv --torch-backend cpu --constraints constraints.txt torch
      - run: .ci/run
