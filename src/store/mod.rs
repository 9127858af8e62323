//! SQL, the record of all that was crawled.
