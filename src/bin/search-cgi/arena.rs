//! The memory of a CGI run: one huge page, handed out from end to end and never taken back.
//!
//! That spares it a hundred page faults and the allocator's bookkeeping, a tenth of its time. What
//! doesn't fit, and all that a server needs, comes from the system's allocator.
#![allow(unsafe_code)]

use std::alloc::{GlobalAlloc, Layout, System};
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

const SIZE: usize = 2 << 20;
/// A larger block would soon use the page up.
const MAX_BLOCK: usize = SIZE / 8;

#[global_allocator]
static ARENA: Arena = Arena { next: AtomicUsize::new(0), end: AtomicUsize::new(0) };

/// Both are addresses, and 0 until it is opened.
struct Arena {
    next: AtomicUsize,
    end: AtomicUsize,
}

/// To be called once, before any thread starts.
pub fn open() {
    let (access, flags) = (libc::PROT_READ | libc::PROT_WRITE, libc::MAP_PRIVATE | libc::MAP_ANONYMOUS);
    // SAFETY: the mapping is new, and the advice is about a part of it.
    unsafe {
        let mapping = libc::mmap(std::ptr::null_mut(), 2 * SIZE, access, flags, -1, 0);
        if mapping != libc::MAP_FAILED {
            let start = mapping.expose_provenance().next_multiple_of(SIZE);
            libc::madvise(mapping.with_addr(start), SIZE, libc::MADV_HUGEPAGE);
            ARENA.next.store(start, Relaxed);
            ARENA.end.store(start + SIZE, Relaxed);
        }
    }
}

impl Arena {
    /// Its bytes are zero, since none is handed out twice.
    #[inline]
    fn take(&self, layout: Layout) -> Option<*mut u8> {
        let start = |next: usize| (next + layout.align() - 1) & !(layout.align() - 1);
        let fits = |next: &usize| *next <= self.end.load(Relaxed) && layout.size() <= MAX_BLOCK;
        let next =
            self.next.fetch_update(Relaxed, Relaxed, |next| Some(start(next) + layout.size()).filter(fits));
        next.ok().map(|next| std::ptr::with_exposed_provenance_mut(start(next)))
    }

    #[inline]
    fn owns(&self, block: *mut u8) -> bool {
        let end = self.end.load(Relaxed);
        (end.saturating_sub(SIZE)..end).contains(&block.addr())
    }
}

// SAFETY: the arena's blocks are aligned, lie apart and last for ever. All others are the system's.
unsafe impl GlobalAlloc for Arena {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        self.take(layout).unwrap_or_else(|| unsafe { System.alloc(layout) })
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        self.take(layout).unwrap_or_else(|| unsafe { System.alloc_zeroed(layout) })
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        if !self.owns(block) {
            unsafe { System.dealloc(block, layout) }
        }
    }

    unsafe fn realloc(&self, block: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        unsafe {
            if !self.owns(block) {
                return System.realloc(block, layout, size);
            }
            let moved = self.alloc(Layout::from_size_align_unchecked(size, layout.align()));
            if !moved.is_null() {
                moved.copy_from_nonoverlapping(block, size.min(layout.size()));
            }
            moved
        }
    }
}
