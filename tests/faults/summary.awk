# Sums the lines of campaign_director. Fails unless `due` runs are there, and all went well.
function count_by(key) {
    if (!((key, run[key]) in counts))
        names[key] = names[key] " " run[key]
    counts[key, run[key]]++
}

function print_counts(title, key,    list, size, i, text) {
    size = split(names[key], list, " ")
    for (i = 1; i <= size; i++)
        text = text (i > 1 ? ", " : "") list[i] " " counts[key, list[i]]
    printf "%-14s%s\n", title, text
}

{
    for (i = 1; i <= NF && split($i, pair, "=") == 2; i++) {
        run[pair[1]] = pair[2]
        sums[pair[1]] += pair[2]
    }
    count_by("harm")
    count_by("ending")
    count_by("transport")
    count_by("aim")
    verdicts[run["verdict"]]++
    with_errors += run["errors"] > 0
    if (run["noticed_ms"] + 0 > slowest)
        slowest = run["noticed_ms"] + 0
    if (run["verdict"] != "ok")
        printf "Seed %s (%s, %s, %s, at %s): %s; see %s/%s.log\n", run["seed"], run["harm"],
            run["ending"], run["transport"], run["aim"], substr($0, index($0, "verdict=") + 8),
            logs, run["seed"]
}

END {
    print_counts("Faults", "harm")
    print_counts("Endings", "ending")
    print_counts("Transports", "transport")
    print_counts("Aimed at", "aim")
    printf "%-14sa kernel %d, a build %d, a transfer %d\n", "Struck during", sums["in_kernel"],
        sums["in_build"], sums["in_transfer"]
    printf "%-14s%d lost a node, %d saw errors, %d had to be unharmed\n", "Runs", sums["lost"],
        with_errors, sums["harmless"]
    printf "%-14s%d ms at most, with a timeout of %d ms\n", "Noticed after", slowest, timeout_ms
    printf "%-14s%d, with %d errors\n", "Commands", sums["commands"], sums["errors"]
    printf "%-14s%.0f MB checked, %.0f MB of them from a lost node's other copies; %.1f MB too " \
        "uncertain to check\n", "Bytes read", sums["checked"] / 1e6, sums["rescued"] / 1e6,
        sums["unchecked"] / 1e6
    printf "%d of %d runs in %d s: %d hangs, %d crashes, %d with wrong bytes, %d broken promises\n",
        NR, due, seconds, verdicts["hang"], verdicts["crash"], verdicts["wrong"],
        verdicts["promise"]
    exit verdicts["ok"] != due
}
