//! Arrays of numbers that are read where they are mapped, without parsing.

/// The little-endian `u32`s in some bytes.
#[derive(Clone, Copy, Debug, Default)]
pub struct Numbers<'a>(&'a [[u8; 4]]);

impl<'a> Numbers<'a> {
    pub fn new(bytes: &'a [u8]) -> Self {
        Self(bytes.as_chunks().0)
    }

    pub fn len(self) -> usize {
        self.0.len()
    }

    #[inline]
    pub fn get(self, at: usize) -> Option<usize> {
        self.0.get(at).map(|&bytes| u32::from_le_bytes(bytes) as usize)
    }

    pub fn iter(self) -> impl Iterator<Item = u32> + 'a {
        self.0.iter().map(|&bytes| u32::from_le_bytes(bytes))
    }

    /// Piece number `at` of `bytes`, where the numbers are the pieces' ends.
    #[inline]
    pub fn piece(self, bytes: &[u8], at: usize) -> Option<&[u8]> {
        let start = at.checked_sub(1).map_or(Some(0), |before| self.get(before))?;
        bytes.get(start..self.get(at)?)
    }

    /// The place of the first of these ascending numbers that exceeds `value`. It lies at `from` or
    /// later, and is found the sooner the nearer it is.
    pub fn first_above(self, value: usize, from: usize) -> usize {
        let mut reach = 1;
        while self.get(from + reach).is_some_and(|number| number <= value) {
            reach *= 4;
        }
        let near = self.0.get(from..self.len().min(from + reach)).unwrap_or_default();
        from + near.partition_point(|&bytes| u32::from_le_bytes(bytes) as usize <= value)
    }
}

/// Adds a number to such an array.
pub fn push_number(array: &mut Vec<u8>, number: usize) {
    array.extend_from_slice(&(number as u32).to_le_bytes());
}

/// Has serde write a slice in one piece rather than byte by byte.
pub fn as_bytes<S: serde::Serializer>(bytes: &&[u8], serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_bytes(bytes)
}
