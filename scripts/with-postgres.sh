#!/bin/sh
# Usage: with-postgres.sh demo|test COMMAND...
# Installs what the demo or the test suite needs and lacks, then runs COMMAND.
set -eu
target=$1
shift

# has looks where internal/pgserver does.
has() {
	command -v "$1" >/dev/null && return
	for dir in "${BOOKING_TEST_PG_BIN:-/usr/sbin}" /usr/sbin /usr/lib/postgresql/*/bin \
		/opt/homebrew/opt/postgresql*/bin /usr/local/opt/postgresql*/bin \
		/home/linuxbrew/.linuxbrew/opt/postgresql*/bin; do
		[ -x "$dir/$1" ] && return
	done
	return 1
}

missing='' apt='' brew=''
need() {
	missing="$missing${missing:+, }$1" apt="$apt $2" brew="$brew $3"
}

url=${DATABASE_URL:-}
[ "$target" = demo ] || url=${BOOKING_TEST_DATABASE_URL:-}
if [ -z "$url" ] && ! has postgres && ! docker info >/dev/null 2>&1; then
	need PostgreSQL postgresql postgresql@18
elif [ "$target" = test ] && ! { has psql && has pg_dump; }; then
	need 'psql and pg_dump' postgresql-client postgresql@18
fi
if [ "$target" = test ] && ! has pgbouncer; then
	need PgBouncer pgbouncer pgbouncer
fi

# The package lists are split into words on purpose.
if [ -z "$missing" ]; then
	:
elif command -v apt-get >/dev/null; then
	echo "Not found: $missing. Installing with apt:$apt" >&2
	sudo=''
	[ "$(id -u)" = 0 ] || sudo=sudo
	$sudo apt-get update -qq
	$sudo env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq $apt
elif command -v brew >/dev/null; then
	echo "Not found: $missing. Installing with Homebrew:$brew" >&2
	brew install $brew
else
	echo "Not found: $missing. There is no apt or Homebrew to install with; see docs/testing.md." >&2
	exit 1
fi

# pg_dump refuses a newer server, so a container gets pg_dump's own version.
if [ "$target" = test ] && command -v pg_dump >/dev/null; then
	major=$(pg_dump --version | sed 's/[^0-9]*\([0-9]*\).*/\1/')
	[ "$major" -lt 15 ] || export BOOKING_TEST_IMAGE="${BOOKING_TEST_IMAGE:-postgres:$major-alpine}"
fi

echo "$*"
exec "$@"
