//! How spare slots become lines, then planes, then larger blocks, up to the whole Hessian.

/// Among more directions than this, curvature short of every plane upsets the secant updates.
pub const FEW_DIRECTIONS: usize = 12;

/// The probes that a block needs beyond the first along each of its directions.
fn cost(size: usize) -> usize {
    size * (size + 1) / 2
}

/// The cost of covering `count` directions with blocks of `size`, and one smaller for the rest.
pub fn cost_of_cover(size: usize, count: usize) -> usize {
    count.checked_div(size).map_or(0, |blocks| blocks * cost(size) + cost(count % size))
}

/// The fewest spare slots that give each of `count` directions a second probe.
pub fn probes_for_all_curvatures(count: usize) -> usize {
    cost_of_cover(if count > FEW_DIRECTIONS { 2 } else { 1 }, count)
}

/// The sizes of the blocks that `slots` pay for among `count` directions: as even as may be.
pub fn sizes(count: usize, largest: usize, slots: usize) -> Vec<usize> {
    let largest = largest.min(count);
    let even =
        (1..=largest).take_while(|&size| cost_of_cover(size, count) <= slots).last().unwrap_or(0);
    if even < 2 && count > FEW_DIRECTIONS {
        return Vec::new();
    }
    let (mut count, mut slots) = (count, slots);
    let mut sizes = Vec::new();
    loop {
        let larger = (even + 1).min(largest).min(count);
        let size = if cost(larger) + cost_of_cover(even, count - larger) <= slots {
            larger
        } else {
            even.min(count)
        };
        if size == 0 {
            return sizes;
        }
        sizes.push(size);
        (count, slots) = (count - size, slots - cost(size));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn blocks_never_cost_more_than_the_slots_and_end_in_the_whole_hessian() {
        for count in 1..20 {
            for slots in 0..=cost(count) {
                let sizes = sizes(count, count, slots);
                assert!(sizes.iter().map(|&size| cost(size)).sum::<usize>() <= slots);
                assert!(sizes.iter().sum::<usize>() <= count);
                assert_eq!(sizes == [count], slots == cost(count));
            }
        }
    }
}
