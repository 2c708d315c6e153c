"""WooCommerce, through its REST API and its keyless Store API."""
