# shellcheck shell=bash
# scripts/test --all-versions: which suites run on which PostgreSQL.

: "${repo:?}"
source "$repo/scripts/lib/jobs.sh"
source "$repo/scripts/lib/versions.sh"

# The longest jobs start first, so that the last ones end together.
majors=(18 15 17 16)
# By major version.
pg_configs=()
wanted_suites=()

is_wanted() {
    [[ " ${wanted_suites[*]} " == *" $1 "* ]]
}

# Usage: start_suites PG_CONFIG SUITE...    Starts one job for those of the suites that are wanted.
start_suites() {
    local suite chosen=() name skip_long='' tune=$tuned
    for suite in "${@:2}"; do
        ! is_wanted "$suite" || chosen+=("$suite")
    done
    ((${#chosen[@]})) || return 0
    name="PostgreSQL $(major_of "$1")"
    [[ $name != *1[67] ]] || skip_long=yes
    [[ $name != *18 || $sanitizers ]] || tune=yes
    # Debug information takes much of a build's time. The sanitizers need it for their reports.
    local flags=-Werror
    [[ $sanitizers ]] || flags+=" -g0"
    start_job "$name" env SCD2_SKIP_LONG_TESTS=$skip_long PG_CONFIG="$1" EXTRA_CXXFLAGS="$flags ${EXTRA_CXXFLAGS-}" \
        "$repo/scripts/test" ${sanitizers:+--sanitize} ${tune:+--tuned} "${chosen[@]}"
    say "Started on $name: ${chosen[*]}"
}

# Usage: run_on_all_versions SUITE...    What does not depend on the version runs once, on PG_CONFIG's.
run_on_all_versions() {
    local major suites_here found_citus=false
    wanted_suites=("$@")
    for major in "${majors[@]}"; do
        pg_configs[major]=$(pg_config_of_major "$major")
    done
    if is_wanted pg_upgrade && [[ ! ${SCD2_OLD_PG_CONFIG-} ]]; then
        SCD2_OLD_PG_CONFIG=$(pg_config_to_upgrade_from "${pg_configs[15]}" "${pg_configs[18]}")
        export SCD2_OLD_PG_CONFIG
    fi

    start_suites "$PG_CONFIG" packages
    for major in "${majors[@]}"; do
        suites_here=(regress server)
        ((major != 18)) || suites_here+=(pg_upgrade)
        if has_extension "${pg_configs[major]}" citus; then
            suites_here+=(citus)
            found_citus=true
        fi
        start_suites "${pg_configs[major]}" "${suites_here[@]}"
    done
    start_suites "$PG_CONFIG" dbt scripts unit
    finish_jobs

    if is_wanted citus && ! $found_citus; then
        leave_out citus "the Citus tests" "none of these servers has citus.control in its extension directory"
    fi
}
