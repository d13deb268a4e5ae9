# Draws dry runs as SVG. Each line of input, with the nodes rising, begins:
# NODES LOCAL-NS REMOTE-NS PEAK-KIB. All axes are logarithmic.

function log10(value) {
    return log(value) / log(10)
}

function floor(value) {
    return value >= 0 || value == int(value) ? int(value) : int(value) - 1
}

function x_of(row) {
    return left + 25 + (WIDTH - 50) * log(nodes[row] / nodes[1]) / log(nodes[NR] / nodes[1])
}

function y_of(value) {
    return TOP + HEIGHT * (high - log10(value)) / (high - low)
}

function text(x, y, anchor, colour, words) {
    printf "<text x=\"%.1f\" y=\"%.1f\" text-anchor=\"%s\" fill=\"%s\">%s</text>\n", x, y, anchor, colour, words
}

# Begins a panel whose whole decades hold the values of both series.
function panel(x, title, first, second,    row, least, most, decade) {
    left = x
    keys = 0
    least = most = first[1]
    for (row = 1; row <= NR; row++) {
        least = first[row] < least ? first[row] : least
        least = second[row] < least ? second[row] : least
        most = first[row] > most ? first[row] : most
        most = second[row] > most ? second[row] : most
    }
    low = floor(log10(least))
    high = floor(log10(most)) + 1
    text(left + WIDTH / 2, TOP - 14, "middle", INK, title)
    for (decade = low; decade <= high; decade++) {
        printf "<path d=\"M%d %.1fh%d\" stroke=\"#ddd\"/>\n", left, y_of(10 ^ decade), WIDTH
        text(left - 6, y_of(10 ^ decade) + 4, "end", INK, 10 ^ decade)
    }
    for (row = 1; row <= NR; row++)
        text(x_of(row), TOP + HEIGHT + 18, "middle", INK, nodes[row])
    text(left + WIDTH / 2, TOP + HEIGHT + 36, "middle", INK, "nodes planned for")
}

# Without a format for its figures, a series is a dashed guide.
function series(values, colour, name, format,    row, points, style, y) {
    style = "fill=\"none\" stroke=\"" colour "\" stroke-width=\"2\"" (format ? "" : " stroke-dasharray=\"5 4\"")
    for (row = 1; row <= NR; row++) {
        points = points sprintf(" %.1f,%.1f", x_of(row), y_of(values[row]))
        if (!format)
            continue
        printf "<circle cx=\"%.1f\" cy=\"%.1f\" r=\"3.5\" fill=\"%s\"/>\n", x_of(row), y_of(values[row]), colour
        text(x_of(row), y_of(values[row]) - 8, "middle", colour, sprintf(format, values[row]))
    }
    printf "<polyline points=\"%s\" %s/>\n", substr(points, 2), style
    y = TOP + HEIGHT + 58 + 17 * keys++
    printf "<path d=\"M%d %dh24\" %s/>\n", left, y - 4, style
    text(left + 30, y, "start", INK, name)
}

{
    nodes[NR] = $1
    near[NR] = $2
    far[NR] = $3
    tenth[NR] = $2 / 10
    memory[NR] = $4 / 1024
    linear[NR] = memory[1] * $1 / nodes[1]
    lowest[NR] = far[NR] < tenth[NR] ? far[NR] : tenth[NR]
    highest[NR] = far[NR] > near[NR] ? far[NR] : near[NR]
}

END {
    TOP = 70
    WIDTH = 290
    HEIGHT = 220
    INK = "#222"
    print "<svg xmlns=\"http://www.w3.org/2000/svg\" viewBox=\"0 0 760 400\" font-family=\"sans-serif\" font-size=\"12\">"
    print "<rect width=\"760\" height=\"400\" fill=\"#fff\"/>"
    print "<g font-size=\"14\" font-weight=\"bold\">"
    text(380, 24, "middle", INK, "Dry run of a halo exchange: one real node, with a null device and no network")
    print "</g>"
    panel(65, "Nanoseconds for a command", lowest, highest)
    series(near, "#b4500a", "local", "%.0f")
    series(far, "#1560a8", "remote, with attached buffers", "%.0f")
    series(tenth, "#888", "a tenth of local")
    panel(445, "The program's peak memory, MiB", memory, linear)
    series(memory, "#1560a8", "measured", "%.1f")
    series(linear, "#888", "in proportion to the nodes")
    print "</svg>"
}
