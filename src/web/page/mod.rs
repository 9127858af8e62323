//! Answers one request: picks the template, searches, and prints the page.
