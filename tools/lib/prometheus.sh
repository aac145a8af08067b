# SPDX-License-Identifier: BSD-3-Clause
# shellcheck shell=bash
# Debian's Prometheus, for the tests. Installing it would start two services that listen to all.
# shellcheck source=tools/lib/setup.sh
. "$(dirname "${BASH_SOURCE[0]}")/setup.sh"

fetch_prometheus() {
	local package

	say "fetching ${PROMETHEUS_PACKAGES[*]} into $SEATRACE_CACHE"
	private_apt apt-get update
	private_apt apt-get download "${PROMETHEUS_PACKAGES[@]}"
	for package in *.deb; do
		dpkg-deb -x "$package" result
	done
}

# Prints the folder that holds its usr/bin.
prometheus_root() {
	cached "prometheus-$(checksum "${PROMETHEUS_PACKAGES[@]}")" fetch_prometheus
}
