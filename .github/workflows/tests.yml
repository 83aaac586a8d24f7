# The tests that run no notebook. Those that need real data, a browser or another program skip.
name: Quick tests

on:
  push:
    branches: [main]
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

jobs:
  test:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, macos-latest, windows-latest]
        python: ["3.11", "3.14"]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-python@v7
        with:
          python-version: ${{ matrix.python }}
          cache: pip
          cache-dependency-path: requirements.lock
      - name: Install from wheels alone
        run: python -m pip install --constraint requirements.lock --only-binary ":all:" --editable .
      - name: Install the tests' tools and peers
        run: python -m pip install --constraint requirements.lock --editable ".[dev]"
      - run: python -m pytest --doctest-modules radlib --numprocesses auto
      - run: python -m pytest -m "not slow" --numprocesses auto --dist loadfile
        env:
          CI: "" # otherwise a test that lacks something fails instead of skipping
