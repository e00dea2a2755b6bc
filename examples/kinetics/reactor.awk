# A batch reactor in which A turns into B, and B decays, each at a first-order rate.
BEGIN {
    print "minutes,A,B"
    for (t = 0; t <= 60; t += 0.5) {
        made = k1 == k2 ? k1 * t * exp(-k1 * t) : k1 * (exp(-k1 * t) - exp(-k2 * t)) / (k2 - k1)
        printf "%g,%.12g,%.12g\n", t, charge * exp(-k1 * t), charge * made
    }
}
