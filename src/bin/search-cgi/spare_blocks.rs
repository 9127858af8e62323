//! The small blocks that a server's thread has freed, kept for its next page.
//!
//! A page takes a thousand. The C library keeps only seven of a size at hand, and spends a tenth of the
//! page's time on the others; mimalloc would slow every CGI run, and fatten FastCGI's many threads.
#![allow(unsafe_code)]

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;
use std::ptr::null_mut;

/// Sizes are rounded up to a multiple of this, which is also each block's alignment.
const STEP: usize = 16;
const SIZES: usize = 64;
const MAX_KEPT_BYTES: usize = 96 << 10;

struct Spares {
    /// For each size, a block that starts with the address of the next.
    firsts: [Cell<*mut u8>; SIZES],
    bytes: Cell<usize>,
}

thread_local! {
    static SPARES: Spares = const { Spares { firsts: [const { Cell::new(null_mut()) }; SIZES], bytes: Cell::new(0) } };
}

/// One of the sizes that are kept.
#[derive(Clone, Copy, PartialEq)]
pub struct Size(usize);

impl Size {
    #[inline]
    pub fn of(layout: Layout) -> Option<Self> {
        Some(Self(layout.size().saturating_sub(1) / STEP))
            .filter(|size| size.0 < SIZES && layout.align() <= STEP)
    }

    #[inline]
    fn layout(self) -> Layout {
        Layout::from_size_align((self.0 + 1) * STEP, STEP).unwrap_or(Layout::new::<u128>())
    }

    #[inline]
    pub fn take(self) -> *mut u8 {
        let spare = SPARES.try_with(|spares| spares.pop(self)).ok().flatten();
        // SAFETY: the layout isn't empty.
        spare.unwrap_or_else(|| unsafe { System.alloc(self.layout()) })
    }

    /// # Safety
    ///
    /// The block was taken in this size, on any thread, and is no longer used.
    #[inline]
    pub unsafe fn give_back(self, block: *mut u8) {
        let keep = |spares: &Spares| {
            let has_room = spares.bytes.get() < MAX_KEPT_BYTES;
            if has_room {
                spares.bytes.update(|bytes| bytes + self.layout().size());
                unsafe { block.cast::<*mut u8>().write(spares.firsts[self.0].replace(block)) }
            }
            has_room
        };
        if SPARES.try_with(keep) != Ok(true) {
            unsafe { System.dealloc(block, self.layout()) }
        }
    }
}

impl Spares {
    #[inline]
    fn pop(&self, size: Size) -> Option<*mut u8> {
        let block = Some(self.firsts[size.0].get()).filter(|block| !block.is_null())?;
        // SAFETY: `give_back` wrote that address, and nobody has had the block since.
        self.firsts[size.0].set(unsafe { block.cast::<*mut u8>().read() });
        self.bytes.update(|bytes| bytes - size.layout().size());
        Some(block)
    }
}

impl Drop for Spares {
    fn drop(&mut self) {
        for size in (0..SIZES).map(Size) {
            while let Some(block) = self.pop(size) {
                // SAFETY: it came from the system in this layout.
                unsafe { System.dealloc(block, size.layout()) }
            }
        }
    }
}
