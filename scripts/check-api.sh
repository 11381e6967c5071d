#!/bin/sh
# Usage: check-api.sh [record]
# Fails if a public package differs from its recorded API. With "record" it lists the changes and accepts them.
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
	[ -n "$changes" ] || continue
	printf '%s has changed:\n%s\n' "$package" "$changes"
	if [ "${1:-}" = record ]; then
		(export GOFLAGS=-trimpath && apidiff -w "$baseline" "$path")
	else
		echo 'Give each incompatible change its step in CHANGELOG.md, and run "scripts/check-api.sh record".'
		status=1
	fi
done
exit $status
