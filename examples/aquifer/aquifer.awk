# Steady flow in an aquifer of 20 by 12 cells of 100 m, fed by rain and drained by a river in the west.
# It reads a transmissivity (m²/day) for each cell, and writes the heads (m) in 15 wells.
# Then it pumps 500 m³/day from a planned well, and prints how far the head falls.

function cell(x, y) { return (x - 1) * ny + y }

function connect(a, b,    flow) {
    flow = 2 * t[a] * t[b] / (t[a] + t[b])
    m[a * n + a] += flow; m[b * n + b] += flow; m[a * n + b] = -flow
}

function last(row) { return row + ny < n ? row + ny : n }

# Eliminates below the diagonal of the symmetric band matrix m.
function factor(    i, j, k, end, ratio) {
    for (i = 1; i <= n; i++)
        for (j = i + 1; j <= (end = last(i)); j++) {
            ratio = m[i * n + j] / m[i * n + i]
            for (k = j; k <= end; k++) m[j * n + k] -= ratio * m[i * n + k]
        }
}

# Turns the inflow of each cell into its head.
function solve(h,    i, j) {
    for (i = 1; i <= n; i++)
        for (j = last(i); j > i; j--) h[j] -= m[i * n + j] / m[i * n + i] * h[i]
    for (i = n; i >= 1; i--) {
        for (j = last(i); j > i; j--) h[i] -= m[i * n + j] * h[j]
        h[i] /= m[i * n + i]
    }
}

BEGIN { nx = 20; ny = 12; n = nx * ny }
{ for (x = 1; x <= NF; x++) t[cell(x, NR)] = $x }
END {
    for (x = 1; x <= nx; x++)
        for (y = 1; y <= ny; y++) {
            here = cell(x, y)
            head[here] = recharge * 100 * 100
            if (x == 1) m[here * n + here] += 2 * t[here]
            if (x < nx) connect(here, cell(x + 1, y))
            if (y < ny) connect(here, cell(x, y + 1))
        }
    factor()
    solve(head)
    print "well,head" > "heads.csv"
    for (x = 2; x <= nx; x += 4)
        for (y = 2; y <= ny; y += 4) printf "w%d,%.12g\n", ++well, head[cell(x, y)] > "heads.csv"

    fall[cell(12, 8)] = 500
    solve(fall)
    printf "fall at the well: %.12g\nfall at the marsh: %.12g\n", fall[cell(12, 8)], fall[cell(4, 11)]
}
