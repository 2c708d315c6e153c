"""The recurring job that tells staff of products which cannot be sold for want of a tax rate."""

from store.db.jobs import Job, TryLater
from store.shop import Shop

CHECK_SECONDS = 300


async def check_tax_classes(shop: Shop, job: Job) -> float:
    if gaps := shop.checkouts.rates.tax_gaps(await shop.catalog.tax_classes()):
        raise TryLater(f"{gaps} Then restart the shop.")
    return CHECK_SECONDS
