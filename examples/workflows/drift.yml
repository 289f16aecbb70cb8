# Keeps one issue open for as long as the cluster differs from what was last applied.
name: Drift

on:
  schedule:
    - cron: "17 * * * *"
  workflow_dispatch:

permissions: {}

concurrency: drift

jobs:
  drift:
    runs-on: ubuntu-latest
    environment:
      name: plan
      deployment: false
    permissions:
      contents: read
      issues: write
    steps:
      - uses: actions/checkout@de0fac2e4500dabe0009e67214ff5f5447ce83dd # v6.0.2
        with:
          persist-credentials: false
      - uses: org/tazuna-action@v1
        with:
          command: drift
          kubeconfig: ${{ secrets.PLAN_KUBECONFIG }}
