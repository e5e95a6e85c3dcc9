name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  ci:
    runs-on: ubuntu-latest
    timeout-minutes: 30
    strategy:
      matrix:
        python: ["3.11", "3.13"]
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: ${{ matrix.python }}
      - uses: actions/cache@v4
        with:
          path: ~/.cache/lglrr
          key: data-${{ hashFiles('lglrr_cli/datasets/**/*.py') }}
      - run: bash .ci/run
        env:
          # Quick ones, whose data is generated, installed, or has a direct address.
          PAPER_EXPERIMENTS: lines mnist-turned mnist traffic coil-100 usc-sipi
