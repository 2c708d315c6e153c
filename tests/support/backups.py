"""Take the shop's records of trade back to an earlier moment, as restoring a backup does."""

from sqlalchemy import delete, insert, select

from store.db.database import metadata

TRADE = ("checkouts", "attempts", "orders", "tickets", "jobs", "stock", "discount_uses")


def back_up(db, *more):
    with db.engine.connect() as connection:
        tables = (metadata.tables[name] for name in (*TRADE, *more))
        return {table: connection.execute(select(table)).mappings().all() for table in tables}


def restore(db, backup):
    with db.transaction() as connection:
        for table, rows in backup.items():
            connection.execute(delete(table))
            if rows:
                connection.execute(insert(table), list(map(dict, rows)))
