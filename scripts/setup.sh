#!/usr/bin/env bash
# Installs the npm packages and the programs in tools.txt. Does nothing when both are current.
set -euo pipefail
cd "$(dirname "$0")/.."

is_current() { [ "$(cat "$1" 2>/dev/null)" = "$2" ]; }

lock=$(cksum <package-lock.json)
if ! is_current node_modules/.installed "$lock"; then
  npm ci --include=dev --ignore-scripts
  echo "$lock" >node_modules/.installed
fi

for folder in $(awk '!/^#/ && NF { print $1 }' scripts/tools.txt | sort -u); do
  packages=$(awk -v folder="$folder" '$1 == folder { print $2 }' scripts/tools.txt)
  is_current ".tools/$folder/.installed" "$packages" && continue
  installer=$(command -v micromamba || command -v mamba || command -v conda) || {
    echo "error: the test tools come from conda-forge, and none of micromamba, mamba and conda is on PATH." >&2
    echo "Install micromamba (https://mamba.readthedocs.io), which needs no root, and run this again." >&2
    exit 1
  }
  echo "Installing into .tools/$folder:" $packages >&2
  rm -rf ".tools/$folder"
  "$installer" create --yes --quiet --prefix "$PWD/.tools/$folder" --override-channels --channel conda-forge $packages
  echo "$packages" >".tools/$folder/.installed"
done
