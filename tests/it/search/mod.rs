//! Queries and parameters, through `search.cgi`.
