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

thread_local! {
    /// For each size, a block that starts with the address of the next.
    static FIRSTS: [Cell<*mut u8>; SIZES] = const { [const { Cell::new(null_mut()) }; SIZES] };
    /// How many more bytes may be kept: none but while the thread has its `KEEPER`.
    static ROOM: Cell<usize> = const { Cell::new(0) };
    /// Apart from the others, since each use of a value with a destructor asks whether it still lives.
    static KEEPER: Keeper = {
        ROOM.set(MAX_KEPT_BYTES);
        Keeper
    };
}

/// Frees a thread's blocks when it ends.
struct Keeper;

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
    fn bytes(self) -> usize {
        (self.0 + 1) * STEP
    }

    fn layout(self) -> Layout {
        Layout::from_size_align(self.bytes(), STEP).unwrap_or(Layout::new::<u128>())
    }

    #[inline]
    pub fn take(self) -> *mut u8 {
        self.take_spare().unwrap_or_else(|| self.take_slowly())
    }

    #[inline]
    fn take_spare(self) -> Option<*mut u8> {
        FIRSTS.with(|firsts| {
            let block = Some(firsts[self.0].get()).filter(|block| !block.is_null())?;
            // SAFETY: `give_back` wrote that address, and nobody has had the block since.
            firsts[self.0].set(unsafe { block.cast::<*mut u8>().read() });
            ROOM.set(ROOM.get() + self.bytes());
            Some(block)
        })
    }

    #[cold]
    fn take_slowly(self) -> *mut u8 {
        let _ = KEEPER.try_with(|_| ());
        // SAFETY: the layout isn't empty.
        unsafe { System.alloc(self.layout()) }
    }

    /// # Safety
    ///
    /// The block was taken in this size, on any thread, and is no longer used.
    #[inline]
    pub unsafe fn give_back(self, block: *mut u8) {
        let Some(room) = ROOM.get().checked_sub(self.bytes()) else {
            return unsafe { System.dealloc(block, self.layout()) };
        };
        ROOM.set(room);
        FIRSTS.with(|firsts| unsafe { block.cast::<*mut u8>().write(firsts[self.0].replace(block)) });
    }
}

impl Drop for Keeper {
    fn drop(&mut self) {
        for size in (0..SIZES).map(Size) {
            while let Some(block) = size.take_spare() {
                // SAFETY: it came from the system in this layout.
                unsafe { System.dealloc(block, size.layout()) }
            }
        }
        ROOM.set(0);
    }
}
