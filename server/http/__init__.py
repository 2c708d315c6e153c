"""What every request passes through, and the discovery documents."""
