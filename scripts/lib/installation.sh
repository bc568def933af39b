# shellcheck shell=bash
# A private copy of the PostgreSQL installation, with this checkout's scd2 in it. PostgreSQL finds its libraries and
# extensions relative to its own executable, so the programs are copied and all else is linked.

: "${repo:?}"
source "$repo/scripts/lib/build.sh"

# Usage: link_entries ROOT DIRECTORY    Links what ROOT's copy of DIRECTORY lacks, except for another scd2.
link_entries() {
    local entry entries=()
    for entry in "$2"/*; do
        [[ ${entry##*/} == scd2* || -e $1$entry || ! -e $entry ]] || entries+=("$entry")
    done
    mkdir -p "$1$2"
    ((${#entries[@]} == 0)) || ln -s -t "$1$2" "${entries[@]}"
}

# Usage: copy_programs ROOT BINDIR    BINDIR may hold much that is not PostgreSQL's.
copy_programs() {
    local program programs=()
    for program in "$2"/{postgres,psql,pgbench,pg_*,{init,cluster,reindex,vacuum}db,{create,drop}{db,user}}; do
        [[ ! -x $program ]] || programs+=("$program")
    done
    install -D -t "$1$2" "${programs[@]}"
}

# Usage: relocate_programs ROOT BINDIR
# conda-forge's programs do not look beside themselves. They hold their paths as strings padded with zero bytes,
# which conda rewrites when it installs them, and the copies are rewritten in the same way.
relocate_programs() {
    [[ $("$1$2/pg_config" --sharedir) != "$1"/* ]] || return 0
    ROOT=$1 PREFIX=${2%/*} perl -0777 -pi -e '
        my $room = length $ENV{ROOT};
        s{(\Q$ENV{PREFIX}\E/[\w/.-]*)\0{$room}(?=\0)}{$ENV{ROOT}$1}g' "$1$2"/*
}

# The server is not built with AddressSanitizer, whose library must be loaded first, and libstdc++ with it so that it
# can follow exceptions. The server frees little at exit, so leaks are left to test/server/test_leaks.py.
preload_sanitizers() {
    local cxx=${CXX:-g++}
    # Left to start on its first malloc, it can do so inside the C library's locale code, and deadlock there.
    echo 'extern "C" void __asan_init(); static int started = (__asan_init(), 0);' |
        "$cxx" -x c++ -shared -fPIC -Wl,-z,initfirst -o "$SCD2_BINDIR/start-asan.so" -
    mv "$SCD2_BINDIR/postgres" "$SCD2_BINDIR/postgres.real"
    cat >"$SCD2_BINDIR/postgres" <<EOF
#!/bin/sh
export LD_PRELOAD='$("$cxx" -print-file-name=libasan.so) $("$cxx" -print-file-name=libstdc++.so)'
LD_PRELOAD="\$LD_PRELOAD $SCD2_BINDIR/start-asan.so"
export ASAN_OPTIONS=detect_leaks=0:abort_on_error=1 UBSAN_OPTIONS=print_stacktrace=1:abort_on_error=1
exec "\$0.real" "\$@"
EOF
    chmod 755 "$SCD2_BINDIR/postgres"
}

# Makes the copy, the first time that it is called, and exports SCD2_BINDIR.
make_private_installation() {
    prepare_build
    local root
    root=$workspace/installation-$(major_of "$PG_CONFIG")
    [[ ${SCD2_BINDIR-} != "$root"/* ]] || return 0

    local bindir sharedir directory
    bindir=$("$PG_CONFIG" --bindir)
    sharedir=$("$PG_CONFIG" --sharedir)
    "${as_server[@]}" test -r "$sharedir/postgres.bki" ||
        die "the server's user cannot read $sharedir" \
            "Under root the server runs as nobody. Use a PostgreSQL that every user can read, or run as a plain user."

    # scd2 goes in before any link exists, so that no write can follow one into the real installation.
    build_extension "$root"
    copy_programs "$root" "$bindir"
    relocate_programs "$root" "$bindir"
    for directory in "$sharedir/extension" "$sharedir" "$("$PG_CONFIG" --pkglibdir)" \
        "$("$PG_CONFIG" --libdir)" "$("$PG_CONFIG" --pkgincludedir)"; do
        link_entries "$root" "$directory"
    done
    chmod -R go+rX "$root"
    export SCD2_BINDIR=$root$bindir
    [[ ! $sanitizers ]] || preload_sanitizers
}

# Usage: $(bindir_of_other_installation PG_CONFIG)    Makes a copy of that one too. The subshell keeps PG_CONFIG as it is.
bindir_of_other_installation() {
    set -e
    PG_CONFIG=$1
    build_dir=
    tuned=
    make_private_installation
    echo "$SCD2_BINDIR"
}
