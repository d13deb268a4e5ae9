#!/usr/bin/env bash
# Builds on a node that cannot see the client's folder. In the node's mount namespace another folder
# lies over it, whose files define kernels named "wrong". Each of the client's headers defines a
# kernel too, so a program's kernels tell which files its build read. Builds are slow, and so each
# one tries several things.
# shellcheck source-path=SCRIPTDIR source=cli_checks.sh
source "$(dirname "$0")/cli_checks.sh" "$1"

client=$(pwd -P)/client
decoy=$(pwd -P)/decoy
work="$client/my work"
mkdir -p "$work" "$decoy/my work"

apart=(unshare --mount)
"${apart[@]}" mount --bind "$decoy" "$client" 2>/dev/null || apart+=(--user --map-root-user)
if ! "${apart[@]}" mount --bind "$decoy" "$client" 2>err; then
    skip "a mount namespace needs root or user namespaces: $(<err)"
fi

yoke keygen key
export POCL_CACHE_DIR=$scratch/cache POCL_KERNEL_CACHE=1
# shellcheck disable=SC2016
"${apart[@]}" sh -c 'mount --bind "$1" "$2" && cd "$2/my work" &&
    exec yoke serve --listen 127.0.0.1:0 --devices cpu --key "$3"' \
    sh "$decoy" "$client" "$scratch/key" >node.log 2>&1 &
node=$!
eventually grep -q 'listening on' node.log
address=$(sed -n 's/^yoke: listening on //p' node.log)
builder=(yoke run --nodes "$address" --key "$scratch/key" -- env -C "$work" build_with)

lines() {
    printf '%s\n' "$@"
}

# put PATH LINE...: PATH starts from the client's working folder.
put() {
    mkdir -p "$(dirname "$work/$1")"
    lines "${@:2}" >"$work/$1"
}

# header PATH KERNEL [LINE...]
header() {
    put "$1" "kernel void $2(void) {}" "${@:3}"
}

on_node() {
    work="$decoy/my work" header "$1" wrong
}

stringify=('#define Q(x) #x' '#define STR(x) Q(x)')

test_0_the_node_cannot_see_the_clients_folder() {
    header seen.h right
    header unseen.h right
    on_node seen.h
    [[ ! -e /proc/$node/root$work/unseen.h ]] || fail "the node sees the client's folder"
    grep -q wrong "/proc/$node/root$work/seen.h" || fail "the node does not see its own files"
}

test_literal_names_are_found() {
    header plain.h a_plain
    header sub/outer.h b_outer '#include "inner.h"' '#include "../beside.h"'
    header sub/inner.h c_inner
    header inner.h wrong
    header beside.h d_beside
    header ../above.h e_above
    header ../relative/r.h f_relative
    header ../absolute/a.h g_absolute "#include <$client/nested.h>"
    header ../nested.h h_nested
    header '../a folder/a name.h' i_spaces
    printf '\xef\xbb\xbf#include \\\r\n"crlf.h"\r\n' >"$work/bom.h"
    printf '#pragma once\r\nkernel void j_crlf(void) {}\r\n' >"$work/crlf.h"
    header ../real/inc/l.h k_linked_folder '#include "../common.h"'
    header ../real/common.h l_beside_target
    header common.h wrong
    header ../real/target.h m_linked_file '#pragma once'
    ln -s ../real/inc "$work/link"
    ln -s ../real/target.h "$work/link.h"
    put probed.h
    local expected=(a_plain b_outer c_inner d_beside e_above f_relative g_absolute h_nested i_spaces
        j_crlf k_linked_folder l_beside_target m_linked_file n_probed)
    prints "${expected[*]}" "${builder[@]}" options "-I ../relative -I$client/absolute -I link" \
        build "$(lines '#include "plain.h"' '#include "sub/outer.h"' '#include "../above.h"' \
            '#include <r.h>' '#include <a.h>' "#include \"$client/a folder/a name.h\"" \
            '#include "bom.h"' '#include <l.h>' '#include "link.h"' '#include "../real/target.h"' \
            '#if __has_include("probed.h") && !__has_include("absent.h")' \
            'kernel void n_probed(void) {}' '#endif')"
}

# Some versions of PoCL cannot search such a folder at all, so the driver is the judge.
test_a_search_folder_with_spaces_works_as_on_the_driver() {
    header '../with space/s.h' found
    local steps=(options "-I \"$client/with space\""
        build "$(lines '#if __has_include(<s.h>)' '#include <s.h>' '#endif' 'kernel void k(void) {}')")
    exits 0 env -C "$work" build_with "${steps[@]}"
    prints "$(<out)" "${builder[@]}" "${steps[@]}"
}

test_names_made_by_macros_are_found_and_no_other_file_is_opened() {
    header ../kernels/inc_vendor.h a_hashcat '#define NEXT M2S(INCLUDE_PATH/inc_next.cl)'
    header ../kernels/inc_next.cl b_next '#include "inc_literal.h"'
    header ../kernels/inc_literal.h c_literal
    header ../kernels/source.h d_source
    header ../kernels/option.h e_option
    put ../kernels/secret.h password
    put ../kernels/source password
    put ../kernels/inc_vendor.cl unused
    # More than a build may send, and like text at its start.
    seq 1000 >"$client/kernels/large.h"
    truncate -s 100M "$client/kernels/large.h"
    local options="-D INCLUDE_PATH=$client/kernels -D XM2S(x)=#x -D M2S(x)=XM2S(x)"
    exits 0 "${builder[@]}" options "$options -I ../kernels -D OPTION=<option.h>" \
        watch ../kernels build "$(lines '#include M2S(INCLUDE_PATH/inc_vendor.h)' '#include NEXT' \
            '#define SOURCE "source.h"' '#include SOURCE' '#include OPTION')"
    equal "$(head -n 1 out)" "a_hashcat b_next c_literal d_source e_option"
    equal "$(sed -n 's/^opened //p' out | LC_ALL=C sort -u | xargs)" \
        "inc_literal.h inc_next.cl inc_vendor.h option.h source.h"
}

test_names_may_be_pasted_or_come_from_the_drivers_macros() {
    header ../typed/sum_float.h a_pasted
    header ../typed/version_120.h b_predefined
    prints "a_pasted b_predefined" "${builder[@]}" options '-I ../typed -DT=float -cl-std=CL1.2' \
        build "$(lines "${stringify[@]}" '#define PASTE(a, b) a##b' '#define JOIN(a, b) PASTE(a, b)' \
            '#include STR(JOIN(sum_, T).h)' '#include STR(JOIN(version_, __OPENCL_C_VERSION__).h)')"
}

test_embedded_headers_include_each_other_and_files() {
    header ../disk/d.h c_disk
    header ../disk/absolute.h d_absolute
    on_node ../disk/absolute.h
    header first.h wrong
    prints "a_first b_second c_disk d_absolute" "${builder[@]}" options "-I $client/disk" \
        embed first.h "$(lines 'kernel void a_first(void) {}' '#include "in/second.h"')" \
        embed in/second.h "$(lines 'kernel void b_second(void) {}' '#include <d.h>' \
            "#include \"$client/disk/absolute.h\"")" \
        build '#include "first.h"'
}

test_an_edited_header_is_never_served_from_the_cache() {
    put ../cached/outer.h '#include "edited.h"'
    header ../cached/edited.h version_1
    touch -r "$client/cached/edited.h" stamp
    # The size, the time and the inode stay the same.
    local edit="printf 'kernel void version_%s' \$v 1<>../cached/edited.h &&
        touch -r '$scratch/stamp' ../cached/edited.h"
    local build=(options "-I $client/cached" build '#include <outer.h>')
    local before
    before=$(find cache -name program.bc | wc -l)
    prints "$(lines version_1 version_2)" "${builder[@]}" "${build[@]}" run "v=2; $edit" "${build[@]}"
    prints "$(lines version_3 version_1)" "${builder[@]}" run "v=3; $edit" "${build[@]}" \
        run "v=1; $edit" "${build[@]}"
    # Four builds made three entries, so the cache was in use.
    equal "$(($(find cache -name program.bc | wc -l) - before))" 3
}

test_the_node_never_uses_its_own_files() {
    local name
    for name in own_a ../own/own_{b,c,d,e}; do
        header "$name.h" "${name##*/}"
        on_node "$name.h"
    done
    on_node lacking.h
    on_node ../lacking/lacking.h
    # Enough to reach the root from the folder in which the driver keeps the source.
    local up
    up=$(realpath -m --relative-to "$POCL_CACHE_DIR/node" /)
    prints "own_a own_b own_c own_d own_e" "${builder[@]}" \
        options "-I $client/own -I $client/lacking -D OWN=$client/own" \
        build "$(lines "${stringify[@]}" '#include "own_a.h"' '#include <own_b.h>' \
            "#include \"$client/own/own_c.h\"" '#include STR(OWN/own_d.h)' \
            "#include \"$up$client/own/own_e.h\"" \
            "#if __has_include(\"lacking.h\") || __has_include(\"$work/lacking.h\") || \\" \
            "    __has_include(\"$up$work/lacking.h\") || __has_include(\"$up/$up$work/lacking.h\")" \
            'kernel void wrong(void) {}' '#endif')"
}

test_the_log_has_the_clients_paths() {
    put ../broken/broken.h '#error broken' "#include \"$client/missing.h\""
    on_node ../missing.h
    exits 3 "${builder[@]}" options "-I $client/broken" build '#include <broken.h>'
    grep -qF " $client/broken/broken.h:1:" out || fail "the log does not name the broken header"
    grep -qF "'$client/missing.h' file not found" out || fail "the log does not name the missing one"
}

run_tests
kill "$node"
ends_with 0 "$node"
has_no_temporary_files || fail "a mirror was left behind"
