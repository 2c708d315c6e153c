"""What each email says. `server/jobs/mail.py` sends them."""
