//! The search page and the search box in Chromium.
