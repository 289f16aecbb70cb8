#!/usr/bin/env bash
# Installs qemu, and builds the kernel and the disk of the machine for `npm run kubelet` in .cache/kubelet/.
# Needs Debian on x86-64, and the kubelet that setup.sh installs. Does nothing when the machine is current.
set -euo pipefail
cd "$(dirname "$0")/.."
PATH=$PATH:/usr/sbin

machine=$PWD/.cache/kubelet
sources=$(cat scripts/{setup-kubelet.sh,tools.txt} $(find test/kubelet/guest -type f | sort) | cksum)

if [ "$(dpkg --print-architecture 2>/dev/null)" != amd64 ]; then
  echo "error: the machine is built from Debian's amd64 packages. Run this on Debian, on x86-64." >&2
  exit 1
fi

if ! command -v qemu-system-x86_64 >/dev/null || ! command -v mke2fs >/dev/null; then
  echo "This installs qemu-system-x86 and e2fsprogs with apt-get, as root." >&2
  as_root=$([ "$(id -u)" = 0 ] || echo sudo)
  $as_root apt-get update
  $as_root apt-get install --yes --no-install-recommends qemu-system-x86 e2fsprogs
fi

[ "$(cat "$machine/.built" 2>/dev/null)" != "$sources" ] || exit 0

echo "This builds a virtual machine in .cache/kubelet/: about 70 MB to download, 200 MB on disk." >&2
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
unpacked=$work/unpacked
root=$work/root
rm -rf "$machine"
mkdir -p "$machine" "$unpacked" "$root"/{bin,dev,lib64,modules,opt/cni/bin,proc,run,sys,tmp,var/lib,var/log}

# The guest's packages are unpacked, and never installed on the host.
kernel=$(apt-cache depends linux-image-cloud-amd64 | awk '$1 == "Depends:" { print $2 }')
(cd "$work" && apt-get download "$kernel" busybox-static containerd containernetworking-plugins runc libc6 libseccomp2) || {
  echo "error: cannot download the guest's packages. Run apt-get update as root, and run this again." >&2
  exit 1
}
for package in "$work"/*.deb; do dpkg-deb --extract "$package" "$unpacked"; done

# Copies the unpacked files with the names $2... to the folder $1.
copy() {
  local folder=$1 name
  mkdir -p "$folder"
  for name in "${@:2}"; do cp -L "$(find "$unpacked" -name "$name" -xtype f -not -path '*/share/*' -print -quit)" "$folder"; done
}

copy "$root/bin" busybox containerd containerd-shim-runc-v2 ctr runc
copy "$root/opt/cni/bin" host-local loopback ptp
copy "$root/lib64" ld-linux-x86-64.so.2
copy "$root/lib" libc.so.6 libpthread.so.0 libresolv.so.2 libseccomp.so.2
copy "$root/modules" {virtio,virtio_{ring,pci,pci_legacy_dev,pci_modern_dev,net},failover,net_failover,overlay,veth}.ko
cp .tools/main/bin/kubelet "$root/bin"
cp -R test/kubelet/guest/. "$root"
cp "$unpacked"/boot/vmlinuz-* "$machine/kernel"
cp "$root/bin/busybox" "$machine"

# One image, in the format of `docker save`, serves the tests' containers and the pods' sandboxes.
mkdir "$work/image"
copy "$work/layer/bin" busybox
for applet in $("$root/bin/busybox" --list); do [ "$applet" = busybox ] || ln -s busybox "$work/layer/bin/$applet"; done
tar -C "$work/layer" --owner=0 --group=0 -cf "$work/image/layer.tar" bin
cat >"$work/image/config.json" <<JSON
{
  "architecture": "amd64",
  "os": "linux",
  "config": { "Env": ["PATH=/bin"], "Cmd": ["sleep", "inf"] },
  "rootfs": { "type": "layers", "diff_ids": ["sha256:$(sha256sum <"$work/image/layer.tar" | cut -d' ' -f1)"] }
}
JSON
echo '[{ "Config": "config.json", "RepoTags": ["127.0.0.1:5000/busybox:1"], "Layers": ["layer.tar"] }]' >"$work/image/manifest.json"
tar -C "$work/image" -cf "$root/image.tar" manifest.json config.json layer.tar

mke2fs -q -t ext4 -O ^has_journal -d "$root" "$machine/disk" 2G
echo "$sources" >"$machine/.built"
