#!/usr/bin/env bash
# run test | run bench [JOB...] | run bioexpl ..., on the libtorch of python3's PyTorch.
set -euo pipefail
here=$(dirname "$(realpath "${BASH_SOURCE[0]}")")
torch=$(python3 -c 'import importlib.util as util; print(*util.find_spec("torch").submodule_search_locations)')
export LD_LIBRARY_PATH=$torch/lib${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}

case ${1:-} in
test) "$here/study" --ignored --nocapture ON_GPU ;;
bioexpl) "$here/bioexpl" "${@:2}" ;;
bench)
    options=(--device cuda --threads "$(nproc)" --python python3 --peer-script "$here/time_peers.py")
    if [[ -d $here/data ]]; then options+=(--data "$here/data"); fi
    "$here/benches" "${options[@]}" --bioexpl "$here/bioexpl" "${@:2}"
    ;;
*) echo "usage: run test | run bench [JOB...] | run bioexpl ..." >&2 && exit 2 ;;
esac
