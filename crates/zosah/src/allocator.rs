//! The system's allocator, without its aligned allocations.

use std::alloc::{GlobalAlloc, Layout, System};

/// What `malloc` guarantees.
const PLAIN: usize = 2 * size_of::<usize>();

/// The system's allocator, which cuts blocks with a large alignment out of plain ones.
///
/// Each matrix product takes such a block. Before version 2.38, glibc seldom finds a freed one
/// again, so a long fit or design grows by tens of kilobytes a round. The command, the Python
/// package and the C library use this allocator, and a Rust program may too:
///
/// ```
/// #[global_allocator]
/// static ALLOCATOR: zosah::Allocator = zosah::Allocator;
/// # fn main() {
/// # #[repr(align(256))]
/// # #[derive(Clone, Copy, PartialEq, Debug)]
/// # struct Wide(usize);
/// # let mut grown = Vec::new();
/// # (0..999).for_each(|i| grown.push(Wide(i)));
/// # assert!(grown.as_ptr().is_aligned() && grown.iter().map(|wide| wide.0).eq(0..999));
/// # }
/// ```
#[derive(Clone, Copy, Debug, Default)]
pub struct Allocator;

/// A plain block with room for `layout`, and for the block's own address just before it.
fn padded(layout: Layout) -> Option<Layout> {
    Layout::from_size_align(layout.size() + layout.align(), PLAIN).ok()
}

// SAFETY: a plain layout goes to `System` as it is. Any other lies inside a `padded` block of
// `System`, between PLAIN bytes and its alignment from the start, and the word before it says where.
unsafe impl GlobalAlloc for Allocator {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the caller's contract, and the layout above.
        unsafe {
            if layout.align() <= PLAIN {
                return System.alloc(layout);
            }
            let block = padded(layout).map_or(std::ptr::null_mut(), |padded| System.alloc(padded));
            if block.is_null() {
                return block;
            }
            let aligned = block.add(layout.align() - block.addr() % layout.align());
            aligned.cast::<*mut u8>().sub(1).write(block);
            aligned
        }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        // SAFETY: as for `alloc`, which made it.
        unsafe {
            if layout.align() <= PLAIN {
                System.dealloc(pointer, layout);
            } else if let Some(padded) = padded(layout) {
                System.dealloc(pointer.cast::<*mut u8>().sub(1).read(), padded);
            }
        }
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the caller's contract. A block that is not null has `layout.size()` bytes.
        unsafe {
            if layout.align() <= PLAIN {
                return System.alloc_zeroed(layout);
            }
            let block = self.alloc(layout);
            if !block.is_null() {
                block.write_bytes(0, layout.size());
            }
            block
        }
    }

    unsafe fn realloc(&self, pointer: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        // SAFETY: the caller's contract, by which `size` makes a layout with the same alignment.
        unsafe {
            if layout.align() <= PLAIN {
                return System.realloc(pointer, layout, size);
            }
            let block = self.alloc(Layout::from_size_align_unchecked(size, layout.align()));
            if !block.is_null() {
                block.copy_from_nonoverlapping(pointer, size.min(layout.size()));
                self.dealloc(pointer, layout);
            }
            block
        }
    }
}
