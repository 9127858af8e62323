//! The `search.htm` language and its escaping.
