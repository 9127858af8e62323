//! The crawler: which addresses are taken, when, and what becomes of each reply.
