# shellcheck shell=bash
# Runs make outside the source tree, against the PostgreSQL that PG_CONFIG names.

: "${repo:?}"
source "$repo/scripts/lib/packages.sh"
source "$repo/scripts/lib/workspace.sh"

build_dir=
source_dir=
sanitizers=
tuned=
keeps_builds=true

# Makes $build_dir. It is build/<server version> where that can be written, so that the next run builds less.
prepare_build() {
    [[ ! $build_dir ]] || return 0
    make_workspace
    PG_CONFIG=$(find_pg_config)
    export PG_CONFIG

    local name
    name=$("$PG_CONFIG" --version | cut -d' ' -f2)${sanitizers:+-sanitized}${tuned:+-tuned}
    source_dir=$repo
    build_dir=$repo/build/$name
    if [[ $repo == *[^A-Za-z0-9/._+-]* ]]; then
        # make cannot take such a path, so it gets a link.
        source_dir=$workspace/source
        ln -sfn "$repo" "$source_dir"
        build_dir=$workspace/build/$name
    elif ! $keeps_builds || ! mkdir -p "$build_dir" 2>/dev/null || [[ ! -w $build_dir || ! -O $build_dir ]]; then
        build_dir=$workspace/build/$name
    fi
    mkdir -p "$build_dir"
    with_build_lock discard_foreign_build
    with_build_lock mask_products_in_checkout
}

# Usage: with_build_lock COMMAND...    Runs at the same time share the cached directory, and take turns.
with_build_lock() {
    { flock 9 && "$@"; } 9<"$build_dir"
}

# make cannot tell that an object came from another compiler, checkout or installation of the same version.
discard_foreign_build() {
    local origin
    origin=$(echo "$source_dir ${CC-} ${CXX-}" && "$PG_CONFIG")
    if [[ ! -e $build_dir/origin || $(<"$build_dir/origin") != "$origin" ]]; then
        find "$build_dir" -mindepth 1 -delete
        echo "$origin" >"$build_dir/origin"
    fi
}

# VPATH would find what a plain make has left in the checkout, perhaps for another server. An empty, outdated file of
# the same name in the build directory takes precedence, and is built anew.
mask_products_in_checkout() {
    local product
    while IFS= read -r product; do
        [[ ! -e $build_dir/$product ]] || continue
        mkdir -p "$(dirname "$build_dir/$product")"
        touch -d 1980-01-01 "$build_dir/$product"
    done < <(cd "$repo" && find . \( -path ./.git -o -path ./build \) -prune -o \
        \( -name '*.o' -o -name '*.so' -o -path './scd2--*.sql' -o -path ./unit-tests \) -print)
}

# Usage: run_make ARGUMENT...
run_make() {
    # ccache stores nothing that was compiled with a precompiled header.
    local precompile=yes
    [[ ${CXX-} != *ccache* ]] || precompile=no
    with_build_lock env -u MAKEFLAGS -u MAKELEVEL make --no-print-directory -j2 -C "$build_dir" \
        -f "$source_dir/Makefile" VPATH="$source_dir" PG_CONFIG="$PG_CONFIG" CC="${CC:-gcc}" CXX="${CXX:-g++}" \
        PRECOMPILE="$precompile" "$@"
}

# Call before prepare_build. Any finding ends the process that makes it.
use_sanitizers() {
    sanitizers=-fsanitize=address,undefined
    export EXTRA_CXXFLAGS="-O1 $sanitizers -fno-sanitize-recover=all -D_GLIBCXX_ASSERTIONS" EXTRA_LDFLAGS=$sanitizers
}

# Call before prepare_build. The library is then that of make tuned.
use_tuning() {
    tuned=tuned
}

# Usage: quietly WHAT COMMAND...    Shows the command's output only if it fails, and then exits.
quietly() {
    "${@:2}" &>"$workspace/step.log" || die "$1 failed:" "$(tail -n 60 "$workspace/step.log")"
}

# Usage: build_extension DESTDIR
build_extension() {
    prepare_build
    say "Building scd2 for $("$PG_CONFIG" --version | cut -d' ' -f1,2), which takes a few minutes the first time ..."
    quietly "the build" run_make "${tuned:-all}"
    quietly "make install" run_make ${tuned:+--assume-old=scd2.so} install DESTDIR="$1"
}
