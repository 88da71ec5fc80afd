#!/usr/bin/env bash
# Runs rdma_guest.sh in a virtual machine that has Soft-RoCE. The guest sees this machine's files
# read-only, and has no network card.
# Usage: tests/stacks/rdma.sh BUILD_FOLDER [COMMAND...]   (a command replaces the tests)
set -euo pipefail

PATH+=:/usr/sbin
here=$(dirname "$(realpath "$0")")
build=$(realpath "$1")
shift
image=$build/../rdma
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

# Unpacks Debian's kernel without installing it, and keeps only the modules that the guest needs.
make_image() {
  local package version module
  package=$(apt-cache depends linux-image-amd64 | awk '/Depends: linux-image/ {print $2}')
  [[ -n $package ]] || {
    echo "rdma.sh: this needs Debian on x86-64, and apt's package lists." >&2
    exit 2
  }
  (cd "$work" && apt-get -qq -o APT::Sandbox::User=root download "$package" busybox-static)
  for package in "$work"/*.deb; do dpkg-deb -x "$package" "$work/unpacked"; done
  [[ -e $work/unpacked/lib ]] || ln -s usr/lib "$work/unpacked/lib"
  version=$(ls "$work/unpacked/lib/modules")
  depmod -b "$work/unpacked" "$version"
  mkdir -p "$image/root/bin" "$image/root/modules"
  find "$work/unpacked" -path '*/bin/busybox' -exec cp {} "$image/root/bin" \;
  modprobe -d "$work/unpacked" -S "$version" --show-depends -a virtio_pci 9pnet_virtio 9p crc32_generic \
    dummy veth rdma_rxe rdma_ucm ib_uverbs | awk '$1 == "insmod" && !seen[$2]++ {print $2}' |
    while read -r module; do
      cp "$module" "$image/root/modules"
      basename "$module"
    done >"$image/root/modules/order"
  cp "$work/unpacked/boot/vmlinuz-$version" "$image/kernel"
}
[[ -e $image/kernel ]] || make_image

cp -r "$image/root" "$work/root"
printf '%q ' "$here/rdma_guest.sh" "$build" "$@" >"$work/root/command"
cat >"$work/root/init" <<'INIT'
#!/bin/busybox sh
/bin/busybox --install -s /bin
for module in $(cat /modules/order); do insmod /modules/$module; done
mkdir /host
mount -t 9p -o ro,trans=virtio,cache=loose,msize=512000 host /host
mount -t proc none /host/proc
mount -t sysfs none /host/sys
mount -t devtmpfs none /host/dev
mkdir /host/dev/shm
ln -s /proc/self/fd /host/dev/fd
mount -t tmpfs none /host/dev/shm
mount -t tmpfs none /host/run
chroot /host /bin/bash -c "$(cat /command)"
echo "The guest's exit status: $?"
poweroff -f
INIT
chmod +x "$work/root/init"
(cd "$work/root" && find . | cpio --quiet -o -H newc) >"$work/initramfs"

timeout --foreground 1800 qemu-system-x86_64 -accel tcg,thread=multi -cpu max -smp 2 -m 4G -nodefaults -nic none \
  -display none -serial stdio -no-reboot -kernel "$image/kernel" -initrd "$work/initramfs" \
  -append 'console=ttyS0 loglevel=1 panic=-1 mitigations=off' \
  -virtfs local,path=/,mount_tag=host,security_model=none,readonly=on,multidevs=remap </dev/null |
  tee "$work/console"
grep -q "^The guest's exit status: 0" "$work/console"
