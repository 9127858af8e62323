//! The memory of a CGI run: huge pages, handed out from end to end and never taken back.
//!
//! That spares it a hundred page faults and the allocator's bookkeeping, a tenth of its time; and among
//! a million documents, thousands of faults.
#![allow(unsafe_code)]

use std::alloc::Layout;
use std::cell::Cell;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

const HUGE_PAGE: usize = 2 << 20;
/// Only the pages that are touched take memory.
const SIZE: usize = 32 << 20;

/// An address, or 0 until it is opened.
static END: AtomicUsize = AtomicUsize::new(0);

thread_local! {
    /// The first free address, on the one thread that opened it.
    static NEXT: Cell<usize> = const { Cell::new(0) };
}

/// To be called once, before any thread starts.
pub fn open() {
    let (access, flags) = (libc::PROT_READ | libc::PROT_WRITE, libc::MAP_PRIVATE | libc::MAP_ANONYMOUS);
    // SAFETY: the mapping is new, and the advice is about that mapping.
    unsafe {
        let mapping = libc::mmap(std::ptr::null_mut(), SIZE + HUGE_PAGE, access, flags, -1, 0);
        if mapping != libc::MAP_FAILED {
            libc::madvise(mapping, SIZE + HUGE_PAGE, libc::MADV_HUGEPAGE);
            NEXT.set(mapping.expose_provenance().next_multiple_of(HUGE_PAGE));
            END.store(NEXT.get() + SIZE, Relaxed);
        }
    }
}

/// The block's bytes are zero, since none is handed out twice.
#[inline]
pub fn take(layout: Layout) -> Option<*mut u8> {
    let next = Some(NEXT.get()).filter(|&next| next > 0)?;
    let start = (next + layout.align() - 1) & !(layout.align() - 1);
    let end = start.checked_add(layout.size()).filter(|&end| end <= END.load(Relaxed))?;
    NEXT.set(end);
    Some(std::ptr::with_exposed_provenance_mut(start))
}

#[inline]
pub fn owns(block: *mut u8) -> bool {
    END.load(Relaxed).wrapping_sub(block.addr() + 1) < SIZE
}
