#!/usr/bin/env bash
# Warms a remote with a Slurm array, and then checks it and writes a bundle. It waits, and exits as that check does.
#
#   GPUKERN_REMOTE=/shared/kernels SHARDS=8 CPUS=16 slurm.sh app.gpkb gpukern.json --arch 80-90
#
# The nodes need gpukern on the PATH, and this folder. sbatch's own variables, such as SBATCH_PARTITION, apply.
set -euo pipefail

: "${GPUKERN_REMOTE:?name the remote that the nodes share}"
bundle=${1:?name the bundle to write, and then the arguments for gpukern warm}
shift

# submit OPTION... -- ARGUMENT...: one job that runs `gpukern warm ARGUMENT...`.
submit() {
  local options=()
  while [[ $1 != -- ]]; do
    options+=("$1")
    shift
  done
  shift
  sbatch --parsable "${options[@]}" /dev/stdin "$@" <<'JOB'
#!/bin/sh
exec gpukern warm "$@"
JOB
}

array=$(submit --job-name=gpukern-warm --array="0-$((${SHARDS:-8} - 1))" --cpus-per-task="${CPUS:-4}" \
  -- --shard auto --push "$@")
# After any outcome, so that the gate names what is missing; and with no local cache, so that it proves the remote.
submit --job-name=gpukern-gate --dependency="afterany:${array%%;*}" --wait \
  -- --no-compile --read-only --cache-dir /nonexistent -o "$bundle" "$@"
