"""All that the shop holds on one person: finding, exporting and erasing it."""
