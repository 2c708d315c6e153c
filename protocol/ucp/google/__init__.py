"""Where Google asks for more than UCP does. Only the platform named "google" gets these."""
