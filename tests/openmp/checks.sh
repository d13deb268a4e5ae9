# shellcheck shell=bash
# Sourced by the tests of `yoke cc`, with the build folder as $1.
# shellcheck disable=SC2034
programs=$(realpath "$(dirname "${BASH_SOURCE[0]}")/programs")
# shellcheck source-path=SCRIPTDIR source=../cluster/cli_checks.sh
source "$(dirname "${BASH_SOURCE[0]}")/../cluster/cli_checks.sh" "$1"

[[ -x $build/libexec/yoke/yoke-cc ]] || skip "Yoke was built without clang 16"
unset OMP_TARGET_OFFLOAD
export OMP_NUM_THREADS=2 OMP_WAIT_POLICY=passive

# stats_say EXPECTED FILTER: of stats.json.
stats_say() {
    equal "$(jq -r "$2" stats.json | xargs)" "$1"
}
