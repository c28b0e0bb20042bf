#!/bin/bash
# make.sh N makes N/workspace.tar.br with the built pairgrid. It works in /mnt of private namespaces, as the user and on
# the host "example", so that the workspace says nothing of the machine that made it. Under
# `scripts/testbed postgres --` it makes N/server.tar.br, which has the server's catalog as catalog.sql.
set -euo pipefail
if [[ ${2:-} != inside ]]; then
  exec unshare --map-root-user --mount --uts env -i PATH="$PATH" \
    $(env | grep -E '^(PG[A-Z]+|PAIRGRID_DATABASE_URL)=') bash "$0" "$1" inside
fi
here=$(cd "$(dirname "$0")/$1" && pwd)
mount -t tmpfs none /mnt
mkdir -p /mnt/pairgrid /mnt/lab
mount --rbind "$here/../../.." /mnt/pairgrid
echo "example:x:0:0::/mnt:/bin/sh" >/mnt/passwd
mount --bind /mnt/passwd /etc/passwd
hostname example
cd /mnt/lab
export HOME=/mnt PAIRGRID_CATALOG_LINGER=5
program=(node /mnt/pairgrid/dist/pairgrid.main.js)
pairgrid() { "${program[@]}" "$@"; }

source "$here/steps.sh"
if [[ -v PAIRGRID_DATABASE_URL ]]; then
  archive=server
  psql -Xqc 'CREATE ROLE mia LOGIN'
  pairgrid member add mia
  { pg_dumpall --roles-only --no-role-passwords | grep -vE "^(CREATE|ALTER) ROLE $PGUSER\b"; pg_dump; } >catalog.sql
else
  archive=workspace
  until grep -qs '"released":true' "$(ls -v .pairgrid/catalog/lock.* | tail -n 1)"; do sleep 1; done
fi

tar -c --numeric-owner . | node -e '
  const { createBrotliCompress, constants } = require("node:zlib");
  const params = { [constants.BROTLI_PARAM_QUALITY]: 9, [constants.BROTLI_PARAM_LGWIN]: 24 };
  process.stdin.pipe(createBrotliCompress({ params })).pipe(process.stdout);
' >"$here/$archive.tar.br"
