# shellcheck shell=bash
# Debian's ffmpeg: each case is an OpenCL filter on generated pictures, with a checksum per frame.
frames=10

list_cases() {
    printf '%s\n' avgblur unsharp
}

run_case() {
    local filter=$1_opencl
    # The default radius would leave little to get wrong.
    [[ $1 != avgblur ]] || filter+="=3"
    launch ffmpeg -nostdin -loglevel warning -init_hw_device opencl=cl:0.0 -filter_hw_device cl \
        -f lavfi -i testsrc2=size=642x362 -frames:v "$frames" \
        -vf "format=yuv420p,hwupload,$filter,hwdownload,format=yuv420p" -f framemd5 -
}

details() {
    grep -aE '^0, .*[0-9a-f]{32}$'
}

# The picture moves, so equal checksums would mean blank frames.
judge() {
    if (($1 == 0 && $(details | awk '{ print $NF }' | sort -u | wc -l) == frames)); then
        echo pass
    else
        echo fail
    fi
}
