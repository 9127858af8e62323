"""Measures Poisk beside its peers: `suites` decide what to ask, and `engines` know how."""
