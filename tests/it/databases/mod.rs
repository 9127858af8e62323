//! The record and HTDB on each database.
