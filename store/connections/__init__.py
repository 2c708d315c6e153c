"""Where the catalog, prices and orders live: here, or in a shop that the merchant already runs."""
