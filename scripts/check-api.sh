#!/bin/sh
# Usage: check-api.sh [record]
# Compares each public package with its baseline. With "record" it then takes
# additions into the baseline; a break is refused either way.
set -eu
cd "$(dirname "$0")/.."
apidiff() {
	go run golang.org/x/exp/cmd/apidiff@v0.0.0-20261121134650-e1094eeca1b5 "$@"
}

status=0
for package in booking booking/bookingtest booking/calendar booking/ical booking/schema; do
	path=github.com/booking/$package
	baseline=internal/release/testdata/$(basename "$package").api
	# apidiff exits 0 whatever it finds, so its output is the verdict.
	changes=$(apidiff "$baseline" "$path")
	case ${1:-}:$changes in
	*:) ;;
	*Incompatible*)
		printf '%s breaks its released API:\n%s\n' "$package" "$changes"
		status=1
		;;
	record:*) (export GOFLAGS=-trimpath && apidiff -w "$baseline" "$path") ;;
	*)
		printf '%s has grown; run "scripts/check-api.sh record":\n%s\n' "$package" "$changes"
		status=1
		;;
	esac
done
exit $status
