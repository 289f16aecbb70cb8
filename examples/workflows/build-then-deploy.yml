# A merge builds an image, pushes it and deploys it. docs/guides/build-then-deploy.md explains each part.
name: Deploy

on:
  pull_request:
    types: [opened, synchronize, reopened, labeled, unlabeled]
  push:
    branches: [main]

permissions: {}

# The group covers the build too, so that a slow build of an old commit cannot displace the deploy of a newer one.
concurrency:
  group: deploy-${{ github.event.pull_request.number || github.ref }}
  cancel-in-progress: ${{ github.event_name == 'pull_request' }}

env:
  # The image as your manifests name it, without the tag.
  IMAGE: ghcr.io/acme/shop

jobs:
  plan:
    if: github.event_name == 'pull_request'
    runs-on: ubuntu-latest
    environment:
      name: plan
      deployment: false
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
          # A plan pulls nothing, so this image need not exist.
          images: ${{ env.IMAGE }}=${{ env.IMAGE }}:${{ github.sha }}

  build:
    if: github.event_name == 'push'
    runs-on: ubuntu-latest
    permissions:
      contents: read
      packages: write
    steps:
      - uses: actions/checkout@de0fac2e4500dabe0009e67214ff5f5447ce83dd # v6.0.2
        with:
          persist-credentials: false
      - env:
          TOKEN: ${{ github.token }}
        run: |
          docker build --tag "$IMAGE:$GITHUB_SHA" .
          docker login ghcr.io --username "$GITHUB_ACTOR" --password-stdin <<< "$TOKEN"
          docker push "$IMAGE:$GITHUB_SHA"

  apply:
    needs: build
    if: github.event_name == 'push'
    runs-on: ubuntu-latest
    environment: production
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
          images: ${{ env.IMAGE }}=${{ env.IMAGE }}:${{ github.sha }}
