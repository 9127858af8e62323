//! Documents of each format, from a crawl to a search.
