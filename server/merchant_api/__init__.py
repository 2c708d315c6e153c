"""The keyed API for the merchant's own systems, such as a warehouse or an ERP."""
