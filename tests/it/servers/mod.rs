//! `search.cgi` under each web server.
