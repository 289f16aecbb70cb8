name: CI

on:
  pull_request:
  push:
    branches: [main]
  workflow_call:

permissions: {}

jobs:
  ci:
    # This image has conda, which installs the control plane and the renderers.
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    permissions:
      contents: read
    steps:
      - uses: actions/checkout@de0fac2e4500dabe0009e67214ff5f5447ce83dd # v6.0.2
        with:
          persist-credentials: false
      - uses: actions/setup-node@a0853c24544627f65ddf259abe73b1d18a591444 # v5.0.0
        with:
          node-version: 24
          package-manager-cache: false
      - run: .ci/run
