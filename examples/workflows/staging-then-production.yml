# A merge deploys to staging. Production is then planned again, and that exact plan waits for an approval.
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
    strategy:
      fail-fast: false
      matrix:
        environment: [staging, production]
    concurrency:
      group: plan-${{ matrix.environment }}-${{ github.event.pull_request.number }}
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
          environment: ${{ matrix.environment }}
          kubeconfig: ${{ secrets.PLAN_KUBECONFIG }}
          context: ${{ matrix.environment }}

  staging:
    if: github.event_name == 'push'
    runs-on: ubuntu-latest
    environment: staging
    concurrency: deploy-staging
    permissions:
      contents: read
      pull-requests: write
    outputs:
      held: ${{ steps.deploy.outputs.held }}
    steps:
      - uses: actions/checkout@de0fac2e4500dabe0009e67214ff5f5447ce83dd # v6.0.2
        with:
          persist-credentials: false
      - id: deploy
        uses: org/tazuna-action@v1
        with:
          environment: staging
          kubeconfig: ${{ secrets.DEPLOY_KUBECONFIG }}

  plan-production:
    needs: staging
    # A manifest that is held after a rollback does not run this commit in staging, so the commit is not promoted.
    if: needs.staging.outputs.held == '[]'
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
          environment: production
          kubeconfig: ${{ secrets.PLAN_KUBECONFIG }}
          context: production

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
          environment: production
          kubeconfig: ${{ secrets.DEPLOY_KUBECONFIG }}
          plan-digest: ${{ needs.plan-production.outputs.digest }}
