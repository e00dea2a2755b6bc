# A cup of tea cools by convection and, while it is hot, by evaporation.
# Reads the model's constants, then the measurements, and prints the mean squared error.

FNR == NR { constant[$1] = $3; next }
/^#/ { next }
!started { temperature = $2; started = 1 }
{
    for (; step < $1 * 20; step++)
        temperature -= rate(temperature - rate(temperature) / 40) / 20
    sum += (temperature - $2) ^ 2
    count++
}
END { printf "%d measurements\nmisfit = %.6g\n", count, sum / count }

function rate(t,    evaporation) {
    evaporation = constant["evaporation"] * exp((t - 90) / constant["steepness"])
    return (constant["convection"] + evaporation) * (t - constant["room"])
}
