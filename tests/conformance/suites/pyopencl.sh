# shellcheck shell=bash disable=SC2154
# PyOpenCL 2022.3.1, with Debian's module. pytest names a test after its device, so a case here is
# FILE.FUNCTION[.PARAMETER], and runs on every device.
pytest=(/usr/bin/python3 -B -m pytest -p no:cacheprovider)

list_cases() {
    (cd "$pyopencl" && timeout 120 "${pytest[@]}" --collect-only -q test_{wrapper,enqueue_copy}.py) |
        sed -nE '/::/ { s/\[<.*>-?/[/; s/\[\]$//; s/\.py::|\[/./g; s/\]$//; p }' | sort -u
}

run_case() {
    local file function parameter
    IFS=. read -r file function parameter <<<"$1"
    # The tests look for their header and their SPIR-V in the working folder.
    cp "$pyopencl"/*.{py,h,spv} .
    launch "${pytest[@]}" -v -ra -k "$parameter" "$file.py::$function"
}

judge() {
    case $1:$(grep -aE '^=+ .* in [0-9.]+s' | tail -n 1) in
    0:*skipped* | 0:*xfailed*) echo skip ;;
    0:*passed*) echo pass ;;
    *) echo fail ;;
    esac
}
