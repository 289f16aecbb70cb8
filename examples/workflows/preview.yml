# Each pull request gets its own copy of the project. docs/guides/previews.md explains each part.
name: Preview

on: # zizmor: ignore[dangerous-triggers] The job for pull_request_target checks out the base branch and renders nothing.
  pull_request:
    types: [opened, synchronize, reopened, labeled]
  # Unlike pull_request, this also fires for a pull request that has conflicts.
  pull_request_target:
    types: [closed, unlabeled]
  # The sweep removes what a missed event left, and what has outlived its ttl.
  schedule:
    - cron: "17 */4 * * *"
  workflow_dispatch:

permissions: {}

jobs:
  deploy:
    if: github.event_name == 'pull_request'
    runs-on: ubuntu-latest
    concurrency:
      group: preview-${{ github.event.pull_request.number }}
      cancel-in-progress: true
    environment:
      name: preview
      deployment: false
    permissions:
      contents: read
      pull-requests: write
      deployments: write
    steps:
      - uses: actions/checkout@de0fac2e4500dabe0009e67214ff5f5447ce83dd # v6.0.2
        with:
          persist-credentials: false
      - uses: org/tazuna-action@v1
        with:
          command: preview
          environment: preview
          kubeconfig: ${{ secrets.PREVIEW_KUBECONFIG }}

  # It is in no concurrency group, where it could displace a deploy that is waiting.
  remove:
    if: github.event_name != 'pull_request'
    runs-on: ubuntu-latest
    environment:
      name: preview
      deployment: false
    permissions:
      contents: read
      pull-requests: write
      deployments: write
    steps:
      - uses: actions/checkout@de0fac2e4500dabe0009e67214ff5f5447ce83dd # v6.0.2
        with:
          persist-credentials: false
      - uses: org/tazuna-action@v1
        with:
          command: preview
          environment: preview
          kubeconfig: ${{ secrets.PREVIEW_KUBECONFIG }}
