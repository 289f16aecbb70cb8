#!/usr/bin/env bash
# Installs the npm packages and the programs in tools.txt. Does nothing when both are current.
# With the argument `demo`, installs only the programs that the demo runs. With `kubernetes`, adds the older releases.
set -euo pipefail
cd "$(dirname "$0")/.."

if [ "${1:-}" = demo ]; then
  wanted='^(main (kubernetes-server|kubernetes-client|etcd|kustomize)|node24 nodejs)='
  sizes='about 210 MB to download, 800 MB on disk'
elif [ "${1:-}" = kubernetes ]; then
  wanted='^[^#]'
  sizes='about 1.1 GB to download, 4.3 GB on disk'
else
  wanted='^[a-z0-9]+ '
  sizes='about 510 MB to download, 1.7 GB on disk'
fi

packages_of() { grep -E "$wanted" scripts/tools.txt | awk -v folder="$1" '$1 == folder { print $2 }'; }

# Whether the record of an earlier install, $1, has every line of $2.
is_current() { [ -f "$1" ] && ! grep -qvxFf "$1" <<<"$2"; }

stale=
for folder in $(grep -E "$wanted" scripts/tools.txt | awk '{ print $1 }' | sort -u); do
  is_current ".tools/$folder/.installed" "$(packages_of "$folder")" || stale="$stale $folder"
done

lock=$(cksum <package-lock.json)

is_current node_modules/.installed "$lock" || echo "This installs npm packages into node_modules/: about 720 MB on disk." >&2
if [ -n "$stale" ]; then
  echo "This installs programs from conda-forge into .tools/. In all: $sizes." >&2
  installer=$(command -v micromamba || command -v mamba || command -v conda) || {
    echo "error: the test tools come from conda-forge, and none of micromamba, mamba and conda is on PATH." >&2
    echo "Install micromamba (https://mamba.readthedocs.io), which needs no root, and run this again." >&2
    exit 1
  }
fi

if ! is_current node_modules/.installed "$lock"; then
  npm ci --include=dev --ignore-scripts
  echo "$lock" >node_modules/.installed
fi

for folder in $stale; do
  packages=$(packages_of "$folder")
  echo "Installing into .tools/$folder:" $packages >&2
  rm -rf ".tools/$folder"
  "$installer" create --yes --quiet --prefix "$PWD/.tools/$folder" --override-channels --channel conda-forge $packages
  echo "$packages" >".tools/$folder/.installed"
done
