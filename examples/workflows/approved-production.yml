# A merge deploys to staging. Once that is green, production is planned again, and that exact plan waits for an approval.
# In tazuna.yaml, each environment has a `context`, and those of production have `after: [staging]`.
# Give the GitHub environment `production` required reviewers: GitHub creates it with none.
# PLAN_KUBECONFIG, in the environment `plan`, holds a context for each cluster, with identities that cannot write.
# The other two environments each have their own DEPLOY_KUBECONFIG.
name: Deploy

on:
  pull_request:
    types: [opened, synchronize, reopened, labeled, unlabeled]
  push:
    branches: [main]

permissions: {}

jobs:
  plan:
    if: github.event_name == 'pull_request'
    runs-on: ubuntu-latest
    environment:
      name: plan
      deployment: false
    concurrency:
      group: plan-${{ github.event.pull_request.number }}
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
          environments: "*"
          kubeconfig: ${{ secrets.PLAN_KUBECONFIG }}

  staging:
    if: github.event_name == 'push'
    runs-on: ubuntu-latest
    environment: staging
    concurrency: deploy-staging
    permissions:
      contents: read
      pull-requests: write
    steps:
      - uses: actions/checkout@de0fac2e4500dabe0009e67214ff5f5447ce83dd # v6.0.2
        with:
          persist-credentials: false
      # Fails if the soak fails, or a manifest is held after a rollback. The commit then goes no further.
      - uses: org/tazuna-action@v1
        with:
          environments: staging
          kubeconfig: ${{ secrets.DEPLOY_KUBECONFIG }}

  plan-production:
    needs: staging
    runs-on: ubuntu-latest
    environment:
      name: plan
      deployment: false
    permissions:
      contents: read
    outputs:
      digest: ${{ steps.plan.outputs.plan-digest }}
      has-changes: ${{ steps.plan.outputs.has-changes }}
    steps:
      - uses: actions/checkout@de0fac2e4500dabe0009e67214ff5f5447ce83dd # v6.0.2
        with:
          persist-credentials: false
      - id: plan
        uses: org/tazuna-action@v1
        with:
          command: plan
          environments: prod*
          kubeconfig: ${{ secrets.PLAN_KUBECONFIG }}

  production:
    needs: plan-production
    if: needs.plan-production.outputs.has-changes == 'true'
    runs-on: ubuntu-latest
    environment: production
    concurrency: deploy-production
    permissions:
      contents: read
      pull-requests: write
    steps:
      - uses: actions/checkout@de0fac2e4500dabe0009e67214ff5f5447ce83dd # v6.0.2
        with:
          persist-credentials: false
      - uses: org/tazuna-action@v1
        with:
          command: apply
          environments: prod*
          kubeconfig: ${{ secrets.DEPLOY_KUBECONFIG }}
          plan-digest: ${{ needs.plan-production.outputs.digest }}
