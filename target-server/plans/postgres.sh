#!/usr/bin/env bash
# usage: postgres.sh FOLDER serve SCALE [OPTION...] | postgres.sh FOLDER CLIENT [OPTION...]
# For postgres.toml: serves a fresh copy of a pgbench database, or runs a client such as pgbench against it.
set -euo pipefail
folder=$1
program=$2
shift 2

# Debian keeps the server's programs off the PATH.
for directory in /usr/lib/postgresql/*/bin; do PATH=$directory:$PATH; done
export PGUSER=lab PGDATABASE=postgres

if [[ $program != serve ]]; then
  PGPASSWORD=$(<"$folder/postgres/password") exec "$program" "$@"
fi

mkdir -p "$folder/postgres"
chmod 700 "$folder/postgres"
cd "$folder/postgres"
as_owner=()
if ((EUID == 0)); then
  # PostgreSQL refuses root. Another user may not be able to reach this folder by its path, only by descriptor.
  chown nobody .
  as_owner=(setpriv --reuid=nobody --regid="$(id -g nobody)" --clear-groups --pdeathsig=KILL)
fi
exec 9<.
here=/proc/self/fd/9

if [[ ! -d template ]]; then
  rm -rf new
  # Any user of the machine can reach the port.
  head -c 24 /dev/urandom | base64 >password
  "${as_owner[@]}" initdb --no-sync --no-locale -U lab -A scram-sha-256 --pwfile=$here/password -D $here/new
  "${as_owner[@]}" postgres -D $here/new -k $here -h '' -c fsync=off &
  until pg_isready -q -h $here; do
    kill -0 $!
    sleep 0.05
  done
  PGPASSWORD=$(<password) pgbench -q -i -s "$1" -h $here
  kill -INT $!
  wait
  mv new template
fi
shift
# Each run starts from the same tables, without the dead rows of the runs before.
rm -rf data
cp -a template data
sync -f data
exec "${as_owner[@]}" postgres -D $here/data -k '' "$@"
