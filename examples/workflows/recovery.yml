# For a deploy that was refused or went wrong. With nothing filled in, it only plans.
# Keep the file's name: a job that fails prints the `gh workflow run recovery.yml` command to run.
name: Recover

on:
  workflow_dispatch:
    inputs:
      command:
        description: auto plans, or applies if a digest or a reason is given
        type: choice
        options: [auto, rollback]
      environment:
        description: The environment that the refused job had, if tazuna.yaml has environments
      environments:
        description: Or several environments, as names or globs
      plan-digest:
        description: Apply the plan with this digest
      images:
        description: The images that the refused job had, as NAME=REF
      only:
        description: The manifest to roll back, or those that the refused job selected
      revision:
        description: The revision to roll back to (default is the previous one)
      override-reason:
        description: Skip the gates, for this reason
      tags:
        description: The tags that the refused job selected
      file:
        description: The refused job's file, if it is not tazuna.yaml
      context:
        description: The refused job's kube context, if it named one

permissions: {}

jobs:
  recover:
    runs-on: ubuntu-latest
    # The GitHub environment that holds DEPLOY_KUBECONFIG. If one holds the contexts of all your clusters, name it here.
    environment: ${{ inputs.environment || 'production' }}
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
          command: ${{ inputs.command }}
          environment: ${{ inputs.environment }}
          environments: ${{ inputs.environments }}
          plan-digest: ${{ inputs.plan-digest }}
          images: ${{ inputs.images }}
          only: ${{ inputs.only }}
          revision: ${{ inputs.revision }}
          override-reason: ${{ inputs.override-reason }}
          tags: ${{ inputs.tags }}
          file: ${{ inputs.file }}
          context: ${{ inputs.context }}
          # If your deploy step sets other inputs, such as prune or secret-key, set them here too.
