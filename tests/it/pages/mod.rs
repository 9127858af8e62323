//! Templates, as `search.cgi` prints them.
