# Tags the version in package.json, and moves its major tag, such as v1, to the same commit.
name: Release

on:
  workflow_dispatch:

permissions: {}

concurrency: release

jobs:
  ci:
    if: github.ref == 'refs/heads/main'
    uses: ./.github/workflows/ci.yml
    permissions:
      contents: read

  release:
    needs: ci
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/checkout@de0fac2e4500dabe0009e67214ff5f5447ce83dd # v6.0.2
        with:
          persist-credentials: false
      - name: Tag the release and move its major tag
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          tag="v$(jq --raw-output .version package.json)"
          major="${tag%%.*}"
          refs="repos/$GITHUB_REPOSITORY/git/refs"
          # Fails if this version was released before.
          gh api "$refs" --raw-field ref="refs/tags/$tag" --raw-field sha="$GITHUB_SHA"
          gh release create "$tag" --verify-tag --generate-notes
          if gh api "repos/$GITHUB_REPOSITORY/git/ref/tags/$major" --silent; then
            gh api --method PATCH "$refs/tags/$major" --raw-field sha="$GITHUB_SHA" --field force=true
          else
            gh api "$refs" --raw-field ref="refs/tags/$major" --raw-field sha="$GITHUB_SHA"
          fi
