#!/usr/bin/env bash
# Usage: build.sh BUILD FOLDER
# Makes FOLDER/yoke_VERSION_ARCHITECTURE.deb of a finished build. Needs no root.
set -euo pipefail
shopt -s inherit_errexit
export LC_ALL=C
umask 022

build=$(realpath "$1") folder=$(realpath "$2")
here=$(realpath "$(dirname "$0")")
maintainer="${DEBFULLNAME:-The Yoke authors} <${DEBEMAIL:-maintainers@yoke.invalid}>"
version=$("$build/bin/yoke" --version | cut -d' ' -f2)
architecture=$(dpkg --print-architecture)

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
# The Debian tools expect to be in a source package, with the files below debian/.
mkdir -p "$work/debian/yoke/DEBIAN"
touch "$work/debian/control"
cd "$work/debian/yoke"

# Prints absolute paths, each ended by a null byte.
binaries() {
    find "$PWD"/usr/{bin,lib,libexec} -type f \( -perm -u+x -o -name '*.so' -o -name '*.so.*' \) -print0
}

stage_product() {
    # From the subfolder, which leaves the manifest of the user's own installation as it is.
    DESTDIR=$PWD cmake --install "$build/packaging" --prefix /usr >/dev/null
    install -D -m 644 "$here/../config" etc/yoke/config
    binaries | xargs -0 strip --strip-unneeded --remove-section=.comment
    strip --strip-debug --enable-deterministic-archives --remove-section=.comment usr/lib/*.a
    # The libraries that the package depends on are in the system's folders. The ocean programs
    # need Yoke's own OpenMP runtime.
    binaries | grep -zv 'ocean$' | xargs -0 -n 1 chrpath --delete
}

stage_documents() {
    cp usr/share/doc/yoke/LICENSE usr/share/doc/yoke/copyright
    ln -sf copyright usr/share/doc/yoke/LICENSE
    printf 'yoke (%s) unstable; urgency=medium\n\n  * Build version %s.\n\n -- %s  %s\n' \
        "$version" "$version" "$maintainer" "$(date -uR -d "@${SOURCE_DATE_EPOCH:-$EPOCHSECONDS}")" \
        >usr/share/doc/yoke/changelog
    gzip -9n usr/share/doc/yoke/changelog usr/share/man/man*/*
    install -D -m 644 "$here/lintian-overrides" usr/share/lintian/overrides/yoke
}

dependencies() {
    local libraries
    libraries=$(binaries | grep -zvE '/yoke-(analyser|cc|synth)$' | (cd "$work" && xargs -0 dpkg-shlibdeps -O))
    echo -n "${libraries#shlibs:Depends=}, adduser"
    # mpirun comes apart from the library.
    [[ $libraries != *libopenmpi* ]] || echo -n ", openmpi-bin"
}

# A usual node has no use for the analyser, yoke cc or the synthesiser, whose libraries come with
# clang-16.
recommendations() {
    echo -n "pocl-opencl-icd | opencl-icd"
    [[ ! -e usr/libexec/yoke/yoke-analyser ]] || echo -n ", clang-16"
}

# Only a build that found the toolkit has the library.
describe_cuda() {
    [[ -e usr/lib/yoke/cuda ]] || return 0
    printf ' .\n It includes a replacement for the CUDA 13 runtime, for "yoke nvcc" and\n "yoke run".\n'
}

stage_control() {
    local script depends
    depends=$(dependencies)
    cat - "$here/control" >DEBIAN/control <<EOF
Package: yoke
Version: $version
Architecture: $architecture
Maintainer: $maintainer
Installed-Size: $(du -sk . | cut -f1)
Depends: $depends
Recommends: $(recommendations)
EOF
    describe_cuda >>DEBIAN/control
    find etc -type f -printf '/%p\n' | sort >DEBIAN/conffiles
    find usr -type f -print0 | sort -z | xargs -0 md5sum >DEBIAN/md5sums
    echo "activate-noawait ldconfig" >DEBIAN/triggers
    for script in postinst prerm postrm; do
        install -m 755 "$here/$script.sh" "DEBIAN/$script"
    done
}

stage_product
stage_documents
stage_control
dpkg-deb --root-owner-group --build . "$folder/yoke_${version}_$architecture.deb"
