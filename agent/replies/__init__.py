"""What tools return, and how a reply is made of it."""
