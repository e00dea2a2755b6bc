//! How spare slots become lines, planes and larger blocks.

const MODE: usize = 0;

/// The probes that a block needs beyond the first along each of its directions.
fn cost(size: usize) -> usize {
    size * (size + 1) / 2
}

/// The cost of covering `count` directions with blocks of `size`, and one smaller for the rest.
pub fn cost_in_blocks_of(size: usize, count: usize) -> usize {
    count / size * cost(size) + cost(count % size)
}

/// The sizes of the blocks that `slots` pay for among `count` directions.
pub fn sizes(count: usize, largest: usize, slots: usize) -> Vec<usize> {
    let (mut count, mut slots) = (count, slots);
    let mut sizes = Vec::new();
    let mut even = 2;
    while even < count.min(largest) && cost_in_blocks_of(even + 1, count) <= slots {
        even += 1;
    }
    while count > 0 && slots > 0 {
        let mut size = if MODE == 0 { even.min(count) } else { count.min(largest) };
        let reserve = |size: usize| if MODE == 2 { count - size } else { 0 };
        while size > 1 && cost(size) + reserve(size) > slots {
            size -= 1;
        }
        sizes.push(size);
        (count, slots) = (count - size, slots - cost(size));
    }
    sizes
}
