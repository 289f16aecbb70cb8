# A merge deploys every environment of tazuna.yaml, each once those in its `after` are green:
#
#   environments:
#     staging: { context: staging, soak: 10m }
#     production: { context: production, after: [staging] }
#
# PLAN_KUBECONFIG, in the GitHub environment `plan`, holds a context for each cluster, with identities that cannot write.
# DEPLOY_KUBECONFIG, in `production`, holds the same contexts with identities that can.
name: Deploy

on:
  pull_request:
    types: [opened, synchronize, reopened, labeled, unlabeled]
  push:
    branches: [main]

permissions: {}

jobs:
  deploy:
    runs-on: ubuntu-latest
    environment: ${{ github.event_name == 'push' && 'production' || 'plan' }}
    concurrency: tazuna-${{ github.event.pull_request.number || github.ref }}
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
          environments: "*"
          kubeconfig: ${{ secrets.PLAN_KUBECONFIG || secrets.DEPLOY_KUBECONFIG }}
