# SPDX-License-Identifier: BSD-3-Clause
# shellcheck shell=bash
# What the tools share: folders, messages, and getting what is missing.
set -euo pipefail
shopt -s inherit_errexit

TOP=$(realpath "$(dirname "${BASH_SOURCE[0]}")/../..")
export O=${O:-build}
export SEATRACE_CACHE=${SEATRACE_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/seatrace}
# shellcheck source=tools/lib/packages.sh
. "$TOP/tools/lib/packages.sh"
# shellcheck source=tools/lib/kernels.sh
. "$TOP/tools/lib/kernels.sh"

say() {
	echo "${0##*/}: $*" >&2
}

die() {
	say "$@"
	exit 1
}

as_root() {
	if ((EUID == 0)); then
		"$@"
	else
		command -v sudo >/dev/null || die "'$1' needs root, and there is no sudo: run this as root"
		sudo "$@"
	fi
}

build() {
	make -C "$TOP" --no-print-directory -s -j"$(nproc)" O="$O" "$@"
}

install_packages() {
	local package missing=()

	if ! command -v dpkg-query >/dev/null; then
		say "this is not Debian, so nothing is installed; you need the equivalents of: $*"
		return
	fi
	for package; do
		dpkg-query -W -f '${db:Status-Status}\n' "$package" 2>/dev/null | grep -qx installed ||
			missing+=("$package")
	done
	((${#missing[@]})) || return 0
	say "installing missing Debian packages: ${missing[*]}"
	as_root apt-get -qq update >&2
	as_root env DEBIAN_FRONTEND=noninteractive apt-get -qq -o DPkg::Lock::Timeout=300 install \
		--no-install-recommends "${missing[@]}" >&2
}

# cached NAME COMMAND...: prints the cache folder NAME. If it is missing, COMMAND makes it, as
# "result" in an empty working directory. One rename publishes it, so nobody sees half of it.
cached() (
	folder=$SEATRACE_CACHE/$1
	shift
	if [[ ! -d $folder ]]; then
		mkdir -p "$SEATRACE_CACHE"
		partial=$(mktemp -d "$SEATRACE_CACHE/partial.XXXXXX")
		trap 'rm -rf "$partial"' EXIT
		cd "$partial"
		"$@" >&2
		mv -T result "$folder" 2>/dev/null || [[ -d $folder ]]
	fi
	echo "$folder"
)

# For the name of a cache folder, so that it is made again when its list changes.
checksum() {
	cksum <<<"$*" | cut -d ' ' -f 1
}

fetch_conda_package() {
	command -v micromamba >/dev/null ||
		die "$1 comes from conda-forge: install micromamba and put it on PATH." \
			"Plain tools/test needs only Debian's packages."
	say "fetching $1 from conda-forge into $SEATRACE_CACHE"
	micromamba create -qy --no-deps -p "$PWD/result" -c conda-forge "$1"
}

# Prints the folder of an entry of CONDA_PACKAGES.
conda_package() {
	local spec=${CONDA_PACKAGES[$1]}

	cached "${spec//=/-}" fetch_conda_package "$spec"
}

# apt-get or apt-cache, with lists and a package database of its own in the working directory, so
# that this machine gains no suite and no architecture.
private_apt() {
	mkdir -p lists/partial archives/partial
	touch status
	"$1" -qq -o "Dir::State=$PWD" -o "Dir::State::status=$PWD/status" -o "Dir::Cache=$PWD" \
		-o Acquire::Languages=none -o APT::Sandbox::User="$(id -un)" "${@:2}"
}

# Prints a line of sources.list for a suite, at the mirror that this machine has Debian from.
debian_source() {
	local mirror

	# shellcheck disable=SC2016 # apt expands it
	mirror=$(private_apt apt-get indextargets --format '$(REPO_URI)' 'Label: Debian' | sed -n 1p)
	[[ $mirror ]] || die "apt has no mirror of Debian to fetch '$1' from: add one to its sources"
	echo "deb [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] $mirror $1 main"
}

fetch_kernel() {
	local package packages sources=()

	say "fetching the kernel of $1 into $SEATRACE_CACHE"
	private_apt apt-get update
	if [[ $1 == */* ]]; then
		debian_source "${1#*/}" >suite.list
		sources=(-o "Dir::Etc::SourceList=$PWD/suite.list" -o Dir::Etc::SourceParts=-)
		private_apt apt-get "${sources[@]}" update
	fi
	# Newer releases divide a kernel into several packages.
	packages=$(private_apt apt-cache "${sources[@]}" depends --recurse --important "${1%/*}" |
		grep -E '^linux-(image|binary|modules)-[0-9.]+[-+].*[0-9]')
	mkdir result
	for package in $packages; do
		private_apt apt-get "${sources[@]}" download "$package"
		dpkg-deb -x "$package"_*.deb unpacked
	done
	tar -c -C unpacked . | tar -x -C result --wildcards "${GUEST_KERNEL_FILES[@]}"
}

# Prints the folder of an entry of GUEST_KERNELS.
guest_kernel() {
	[[ -v GUEST_KERNELS[$1] ]] || die "no kernel '$1': choose from ${!GUEST_KERNELS[*]}"
	cached "linux-$1-$(checksum "${GUEST_KERNEL_FILES[@]}")" fetch_kernel "${GUEST_KERNELS[$1]}"
}

fetch_arm64_root() {
	local package link
	local apt=(private_apt apt-get -o APT::Architecture=arm64 -o APT::Architectures=arm64)

	say "fetching Debian's arm64 libraries into $SEATRACE_CACHE"
	mkdir result
	"${apt[@]}" update
	"${apt[@]}" install --download-only --no-install-recommends "${ARM64_PACKAGES[@]}"
	for package in archives/*.deb; do
		dpkg-deb -x "$package" result
	done
	# An absolute link would lead out of the folder.
	find result -lname '/*' | while read -r link; do
		ln -sfnr "result$(readlink "$link")" "$link"
	done
}

# Prints a folder that holds ARM64_PACKAGES and all that they need.
arm64_root() {
	cached "arm64-$(checksum "${ARM64_PACKAGES[@]}")" fetch_arm64_root
}
