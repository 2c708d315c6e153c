"""What a shopper can ask for after paying: news, changes, returns and a person."""
