"""What applies to any HTTP request: callers, limits, outbound calls and signatures."""
