//! Whole files, loaded.
