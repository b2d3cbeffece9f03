#!/bin/bash
# Build enose for arm64 as the installer does, and run the demo, under qemu-user.
# Usage: arm64.sh [bookworm] [trixie]
set -euo pipefail
. "$(dirname "$0")/roots.sh"

# In namespaces of its own, so that this machine's mounts and binary formats stay as they are.
emulated() {
    local root=$1
    mount -t binfmt_misc none /proc/sys/fs/binfmt_misc
    cat /usr/lib/binfmt.d/qemu-aarch64.conf >/proc/sys/fs/binfmt_misc/register
    mount --rbind /proc "$root/proc"
    mount --rbind /dev "$root/dev"
    # The core of a Zero 2 W. On QEMU's default, OpenBLAS takes SME kernels, which no Pi has.
    inside "$root" env QEMU_CPU=cortex-a53 python3 -B /src/tests/machines/guest/arm64.py
}

require debootstrap qemu-aarch64-static unshare
export -f emulated inside
for suite in ${*:-bookworm trixie}; do
    arm64_root "$suite"
    root=$CACHE/$suite-arm64
    lend_network "$root"
    # Byte-compiling every module under emulation would take most of the time.
    printf '[install]\ncompile = no\n' >>"$root/etc/pip.conf"
    copy_source "$root/src"
    unshare --map-root-user --mount bash -euc 'emulated "$0"' "$root" || fail "$suite failed."
    echo "$suite on arm64: passed"
done
