//! `poisk init` and `poisk try`: from a site to a working set-up.
