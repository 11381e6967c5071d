#!/bin/sh
# Installs the module into an empty one in three ways: the work tree by replace,
# and HEAD through git and through a module zip. There it runs the README's program
# under a test that uses bookingtest. Then it does so beside goose, which shares dependencies with testcontainers.
set -eu
repo=$(cd "$(dirname "$0")/.." && pwd)
module=github.com/booking/booking
commit=$(git -C "$repo" rev-parse HEAD)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
export GONOSUMDB=$module

by_replace() {
	go mod edit -replace "$module=$repo"
}

beside_goose() {
	by_replace
	printf 'package main\n\nimport _ "github.com/pressly/goose/v3"\n' >goose_test.go
	go get github.com/pressly/goose/v3@v3.30.2
}

by_git() {
	export GOPRIVATE=$module GIT_CONFIG_COUNT=1
	export GIT_CONFIG_KEY_0="url.file://$repo.insteadOf" GIT_CONFIG_VALUE_0="https://$module"
	go get "$module@$commit"
}

by_zip() {
	version=v0.0.0-zip.g$commit # unique, as the module cache keeps it
	versions=$work/proxy/$module/@v
	mkdir -p "$versions"
	# As a proxy does, this leaves out a module that is inside ours.
	git -C "$repo" archive --format=zip --prefix="$module@$version/" -o "$versions/$version.zip" HEAD -- ':!internal/stacks'
	git -C "$repo" show HEAD:go.mod >"$versions/$version.mod"
	echo "{\"Version\": \"$version\"}" >"$versions/$version.info"
	GOPROXY=file://$work/proxy,$(go env GOPROXY)
	export GOPROXY
	go get "$module@$version"
}

for way in by_replace by_git by_zip beside_goose; do
	mkdir "$work/$way"
	(
		cd "$work/$way"
		go mod init "example.test/$way"
		$way
		sed -n '/^package main$/,/^}$/p' "$repo/README.md" >main.go
		cat >main_test.go <<-TEST
			package main

			import (
				"testing"

				"$module"
				"$module/bookingtest"
			)

			func TestProgramBooksARoom(t *testing.T) {
				db := bookingtest.NewPool(t)
				t.Setenv("DATABASE_URL", db.Config().ConnString())
				main()
				if r, err := (booking.Store{}).Get(t.Context(), db, 1); err != nil || r.Title != "Planning" {
					t.Fatal(r, err)
				}
			}
		TEST
		go mod tidy
		go test .
		# The program itself compiles pgx and what pgx needs, and nothing of the tests or examples.
		go list -deps -f '{{with .Module}}{{.Path}}{{end}}' . >modules
		! grep -Ev "^(example.test/|$module|github.com/jackc/|golang.org/x/(text|sync|crypto)$)" modules
	) >"$work/log" 2>&1 & # before "||", set -e would not apply inside
	wait $! || { cat "$work/log" && exit 1; }
	echo "installed $way"
done
