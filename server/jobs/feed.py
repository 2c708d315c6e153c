"""The recurring job that imports the merchant's feed."""

import asyncio
import logging
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import IO

import httpx

from server.settings import Feed
from store.db.jobs import Job, TryLater
from store.errors import ShopError
from store.shop import Shop

log = logging.getLogger(__name__)

FEED = "feed"
MAX_FEED_BYTES = 2 * 1024**3
DOWNLOAD_MINUTES = 15


@dataclass(frozen=True)
class FeedRefresh:
    shop: Shop
    feed: Feed

    async def run_job(self, job: Job) -> float:
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "feed")
            with await asyncio.to_thread(path.open, "wb") as file:
                await self._download(file)
            await asyncio.to_thread(self._import, path)
        return self.feed.every_hours * 3600

    def _import(self, path: Path) -> None:
        """Unattended, so a feed that would retire most of the catalog is refused."""
        try:
            report = self.shop.import_feed(path, self.feed.encoding, self.feed.recount)
        except ShopError as error:
            raise TryLater(f"The feed was not imported: {error}") from None
        log.info("Imported the feed: %s products, %s variants", report.products, report.variants)

    async def _download(self, file: IO[bytes]) -> None:
        # The URL may hold a key, so messages leave it out.
        try:
            async with (
                asyncio.timeout(DOWNLOAD_MINUTES * 60),
                httpx.AsyncClient(timeout=60, follow_redirects=True) as http,
                http.stream("GET", self.feed.url) as response,
            ):
                if not response.is_success:
                    raise TryLater(f"The feed answered HTTP {response.status_code}.")
                async for chunk in response.aiter_bytes():
                    await asyncio.to_thread(file.write, chunk)
                    if file.tell() > MAX_FEED_BYTES:
                        raise TryLater("The feed is larger than 2 GiB.")
        except TimeoutError:
            raise TryLater(f"The feed took over {DOWNLOAD_MINUTES} minutes to download.") from None
        except httpx.HTTPError as error:
            raise TryLater(f"The feed could not be downloaded: {type(error).__name__}.") from None
