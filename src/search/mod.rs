//! A visitor's parameters in, ranked results out.
