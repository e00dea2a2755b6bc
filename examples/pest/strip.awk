# Steady flow in a strip of aquifer, from a divide to a river 800 m away, through eight zones.
# It writes the head (m) at the far end of each zone, and then the head at the divide with a well there.
$1 == "river" { head = $2 }
$1 == "recharge" { recharge = $2 }
$1 == "zone" { transmissivity[$2] = $3 }
END {
    print "distance      head"
    for (zone = 1; zone <= 8; zone++) {
        head += recharge * (850 - 100 * zone) * 100 / transmissivity[zone]
        fall += 0.2 * 100 / transmissivity[zone]
        printf "%8d %14.10f\n", 100 * zone, head
    }
    printf "With the well, the head at the divide is %.10f m\n", head - fall
}
