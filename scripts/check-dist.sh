#!/usr/bin/env bash
# Fails when dist/ is not what the source builds.
set -euo pipefail
cd "$(dirname "$0")/.."

fresh=$(mktemp -d)
trap 'rm -rf "$fresh"' EXIT
npm run --silent bundle -- "$fresh"
diff --recursive --brief dist "$fresh" || {
  echo "error: dist/ is out of date. Run \`npm run bundle\` and commit the result." >&2
  exit 1
}
echo "dist/ is current."
