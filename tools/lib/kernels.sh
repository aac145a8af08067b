# SPDX-License-Identifier: BSD-3-Clause
# shellcheck shell=bash disable=SC2034

# Debian metapackages that lead to the guests' kernels, which are unpacked and never installed.
# A suite follows the slash if it is not this machine's.
declare -A GUEST_KERNELS=(
	[6.1]=linux-image-amd64
	[6.12]=linux-image-6.12-amd64
	[newest]=linux-image-amd64/unstable
)
GUEST_KERNEL_FILES=('*/vmlinuz*' '*/kernel/'{fs,net/9p,crypto,lib,drivers/{virtio,block}}'/*' '*/veth.ko*')
