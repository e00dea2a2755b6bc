# A steel box beam, 2 m long and clamped at one end, with 5 kN on the other. Lengths are in mm.
BEGIN {
    span = 2000; load = 5000; modulus = 210e3; density = 7.85e-6
    inner_width = width - 2 * wall; inner_height = height - 2 * wall
    inertia = (width * height^3 - inner_width * inner_height^3) / 12
    printf "mass = %.10g\n", (width * height - inner_width * inner_height) * span * density
    printf "stress = %.10g\n", load * span * height / 2 / inertia
    printf "sag = %.10g\n", load * span^3 / (3 * modulus * inertia)
}
