//! Where memory comes from: the arena of a CGI run, else a thread's spare blocks, else the system.
#![allow(unsafe_code)]

use std::alloc::{GlobalAlloc, Layout, System};

use super::arena;
use super::spare_blocks::Size;

#[global_allocator]
static MEMORY: Memory = Memory;

struct Memory;

/// A search among a million documents takes several such arrays, and would fault in each anew.
const MAX_REUSED_BYTES: libc::c_int = 16 << 20;

/// Sets up the C library's heaps for a server.
pub fn tune_heaps() {
    let cores = std::thread::available_parallelism().map_or(1, usize::from);
    // SAFETY: these only set limits.
    unsafe {
        // It would keep eight for each core, and in time each grows to the largest crowd that it has had.
        libc::mallopt(libc::M_ARENA_MAX, cores as _);
        libc::mallopt(libc::M_MMAP_THRESHOLD, MAX_REUSED_BYTES);
        libc::mallopt(libc::M_TRIM_THRESHOLD, 2 * MAX_REUSED_BYTES);
    }
}

/// Out of line, so that the usual ways save no registers.
#[cold]
unsafe fn large(layout: Layout) -> *mut u8 {
    unsafe { System.alloc(layout) }
}

// SAFETY: a block goes back to where it came from, which its address and then its layout tell.
unsafe impl GlobalAlloc for Memory {
    #[inline]
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        let elsewhere = || Size::of(layout).map_or_else(|| unsafe { large(layout) }, Size::take);
        arena::take(layout).unwrap_or_else(elsewhere)
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        arena::take(layout).unwrap_or_else(|| match Size::of(layout).map(Size::take) {
            None => unsafe { System.alloc_zeroed(layout) },
            Some(block) if block.is_null() => block,
            Some(block) => {
                unsafe { block.write_bytes(0, layout.size()) };
                block
            }
        })
    }

    #[inline]
    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        match Size::of(layout) {
            _ if arena::owns(block) => {}
            Some(size) => unsafe { size.give_back(block) },
            None => unsafe { System.dealloc(block, layout) },
        }
    }

    unsafe fn realloc(&self, block: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        unsafe {
            let wanted = Layout::from_size_align_unchecked(size, layout.align());
            if !arena::owns(block) && Size::of(layout) == Size::of(wanted) {
                return if Size::of(layout).is_some() { block } else { System.realloc(block, layout, size) };
            }
            let moved = self.alloc(wanted);
            if !moved.is_null() {
                moved.copy_from_nonoverlapping(block, size.min(layout.size()));
                self.dealloc(block, layout);
            }
            moved
        }
    }
}
