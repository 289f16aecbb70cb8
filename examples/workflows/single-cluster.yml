# Plan on the pull request, apply on merge.
# PLAN_KUBECONFIG is a secret of the environment `plan`: the identity that `tazuna rbac` prints, which cannot write.
# DEPLOY_KUBECONFIG is a secret of the environment `production`, which only `main` may use.
name: Deploy

on:
  pull_request:
    types: [opened, synchronize, reopened, labeled, unlabeled]
  pull_request_review:
    types: [submitted, dismissed]
  merge_group:
  push:
    branches: [main]

permissions: {}

jobs:
  plan:
    if: github.event_name != 'push'
    runs-on: ubuntu-latest
    environment:
      name: plan
      deployment: false
    concurrency:
      group: plan-${{ github.event.pull_request.number || github.ref }}
      cancel-in-progress: true
    permissions:
      contents: read
      pull-requests: write
      statuses: write
    steps:
      - uses: actions/checkout@de0fac2e4500dabe0009e67214ff5f5447ce83dd # v6.0.2
        with:
          persist-credentials: false
      - uses: org/tazuna-action@v1
        with:
          kubeconfig: ${{ secrets.PLAN_KUBECONFIG }}
          required-approvals: 1

  apply:
    if: github.event_name == 'push'
    runs-on: ubuntu-latest
    environment: production
    concurrency: deploy
    permissions:
      contents: read
      pull-requests: write
    steps:
      - uses: actions/checkout@de0fac2e4500dabe0009e67214ff5f5447ce83dd # v6.0.2
        with:
          persist-credentials: false
      - uses: org/tazuna-action@v1
        with:
          kubeconfig: ${{ secrets.DEPLOY_KUBECONFIG }}
          required-approvals: 1
