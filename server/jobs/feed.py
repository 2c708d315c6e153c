"""The recurring job that imports the merchant's feed."""

import asyncio
import logging
import tempfile
from dataclasses import dataclass
from pathlib import Path

import httpx

from server.settings import Feed
from store.db.jobs import Job, TryLater
from store.errors import ShopError
from store.shop import Shop

log = logging.getLogger(__name__)

FEED = "feed"
MAX_FEED_BYTES = 2 * 1024**3


@dataclass(frozen=True)
class FeedRefresh:
    shop: Shop
    feed: Feed

    async def run_job(self, job: Job) -> float:
        await asyncio.to_thread(self._refresh)
        return self.feed.every_hours * 3600

    def _refresh(self) -> None:
        """Unattended, so a feed that would retire most of the catalog is refused."""
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "feed")
            self._download(path)
            try:
                report = self.shop.import_catalog(path, self.feed.encoding)
            except ShopError as error:
                raise TryLater(f"The feed was not imported: {error}") from None
        log.info("Imported the feed: %s products, %s variants", report.products, report.variants)

    def _download(self, path: Path) -> None:
        # The URL may hold a key, so messages leave it out.
        try:
            with (
                httpx.stream("GET", self.feed.url, timeout=60, follow_redirects=True) as response,
                path.open("wb") as file,
            ):
                if not response.is_success:
                    raise TryLater(f"The feed answered HTTP {response.status_code}.")
                for chunk in response.iter_bytes():
                    if file.write(chunk) and file.tell() > MAX_FEED_BYTES:
                        raise TryLater("The feed is larger than 2 GiB.")
        except httpx.HTTPError as error:
            raise TryLater(f"The feed could not be downloaded: {type(error).__name__}.") from None
