#!/usr/bin/env bash
# Runs the long tests, and names those that failed. Arguments go to Vitest.
# Each part keeps two cores busy and has real deadlines, so the parts run in turn, each on a new control plane.
set -euo pipefail
cd "$(dirname "$0")/.."

scripts/setup.sh
export TAZUNA_SOAK=1

failed=()
for part in \
  --project=unit \
  test/e2e/model/model.test.ts \
  test/e2e/convergence/convergence.test.ts \
  test/e2e/differential/differential.test.ts \
  test/e2e/differential/helmfile.test.ts \
  test/e2e/preview/history.test.ts; do
  npx vitest run "$part" "$@" || failed+=("$part")
done

if [ ${#failed[@]} -gt 0 ]; then
  echo "error: these parts of the soak failed: ${failed[*]}" >&2
  exit 1
fi
