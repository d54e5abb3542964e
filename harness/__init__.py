"""What the tests and the benchmarks both use: browsers, servers and plain formulas."""
