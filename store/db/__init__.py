"""The database: transactions, migrations, and the tables that every package shares."""
