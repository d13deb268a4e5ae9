# shellcheck shell=bash disable=SC2034,SC2154
# Debian's hashcat: finds a word from its MD5 hash, with every node at work.
seconds=900
yoke_options=(--stats stats.json)
# Without Markov ordering this is the last of the 26^6 words, so the whole keyspace is searched.
word=zzzzzz
# Self-test and tuning launch kernels on a device that then gets no work. With the one off and the
# other fixed, a few dozen remain, while the search takes over 90,000.
least_launches=1000

list_cases() {
    echo md5
}

run_case() {
    launch hashcat -m 0 -a 3 -O -D 1,2 --force --markov-disable --self-test-disable \
        -n 256 -u 26 -T 1 --potfile-disable --restore-disable --logfile-disable --hwmon-disable \
        "$(printf %s "$word" | md5sum | cut -d' ' -f1)" '?l?l?l?l?l?l' || return
    [[ $side != native ]] || return 0
    cat stats.json
    jq -e --argjson least "$least_launches" '.nodes | map(.launches) | min >= $least' stats.json
}

judge() {
    if (($1 == 0)) && grep -aqE "[0-9a-f]{32}:$word"; then
        echo pass
    else
        echo fail
    fi
}
