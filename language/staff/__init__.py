"""What staff are told. The console is in English."""
