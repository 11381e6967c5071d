#!/bin/sh
# Usage: with-postgres.sh URL_VARIABLE COMMAND...
# Runs COMMAND, after installing PostgreSQL if there is no URL, Docker or server.
set -eu
url=$(printenv "$1" || true)
shift

# This looks where internal/pgserver does.
installed() {
	command -v postgres >/dev/null && return
	for dir in "${BOOKING_TEST_PG_BIN:-/usr/bin}" /usr/lib/postgresql/*/bin \
		/opt/homebrew/opt/postgresql*/bin /usr/local/opt/postgresql*/bin \
		/home/linuxbrew/.linuxbrew/opt/postgresql*/bin; do
		[ -x "$dir/postgres" ] && return
	done
	return 1
}

if [ -n "$url" ] || installed || docker info >/dev/null 2>&1; then
	:
elif command -v apt-get >/dev/null; then
	echo "Found no database URL, Docker or PostgreSQL. Installing postgresql with apt." >&2
	sudo=''
	[ "$(id -u)" = 0 ] || sudo=sudo
	$sudo apt-get update -qq
	$sudo env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq postgresql
elif command -v brew >/dev/null; then
	echo "Found no database URL, Docker or PostgreSQL. Installing postgresql@18 with Homebrew." >&2
	brew install postgresql@18
else
	echo "Found no database URL, Docker or PostgreSQL, and no apt or Homebrew to install with; see docs/testing.md." >&2
	exit 1
fi

# pg_dump refuses a newer server, so a container gets pg_dump's own version.
if command -v pg_dump >/dev/null; then
	major=$(pg_dump --version | sed 's/[^0-9]*\([0-9]*\).*/\1/')
	[ "$major" -lt 15 ] || export BOOKING_TEST_IMAGE="${BOOKING_TEST_IMAGE:-postgres:$major-alpine}"
fi

echo "$*"
exec "$@"
