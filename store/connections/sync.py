"""Keeping the catalog in step with a connected shop: polls for changes, and full passes."""

import asyncio
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from itertools import islice

from sqlalchemy import Connection

from store.catalog.repository import catalog_currency
from store.connections import indexing, repository
from store.connections.errors import ShopFailed
from store.connections.interface import Remote
from store.connections.model import Listing, Profile, SyncState
from store.db.database import Database
from store.db.jobs import Job
from store.importing.report import Progress

SYNC = "catalog_sync"
POLL_SECONDS = 20
# A change is stamped before it is committed, so each poll reaches back a little.
OVERLAP_SECONDS = 10
LOOK_UP_AT_ONCE = 100


@dataclass(frozen=True)
class CatalogSync:
    db: Database
    remote: Remote
    url: str
    clock: Callable[[], float]

    async def run_job(self, job: Job) -> float:
        try:
            state = await self.db.read(repository.state)
            if state is None or self.clock() > state.passed_at + self.remote.full_pass_seconds:
                await self.full_pass()
            else:
                await self.poll(state)
        except ShopFailed as error:
            error.seconds = POLL_SECONDS
            raise
        return POLL_SECONDS

    async def poll(self, state: SyncState) -> None:
        read_at = None
        async for page in self.remote.catalog(state.profile, state.changed_since):
            read_at = read_at or page.read_at
            state = await self._keep(state, page.listings)
        await self._finish(state, read_at)

    async def full_pass(
        self, progress: Progress = lambda *_: None, currency: str | None = None
    ) -> tuple[Profile, int]:
        """Finds what polls cannot: erased products, and changed settings."""
        profile = await self.remote.profile()
        if (stored := await self.db.read(catalog_currency)) not in (None, profile.currency):
            raise ShopFailed(
                f"{self.remote.name} sells in {profile.currency}, but this shop's records are in"
                f" {stored}. Connect again from a new folder or database."
            )
        if currency not in (None, profile.currency):
            raise ShopFailed(
                f"{self.remote.name} sells in {profile.currency}. Remove the currency setting."
            )
        if before := await self.db.read(repository.state):
            # A pass that is cut short is made again.
            await self.db.write(repository.save_state, replace(before, passed_at=0))
        state, read_at = SyncState(self.url, profile), None
        unseen = await self.db.read(repository.listing_ids)
        async for page in self.remote.catalog(profile, None):
            read_at = read_at or page.read_at
            unseen -= page.listings.keys()
            state = await self._keep(state, page.listings)
            progress("Reading", page.share_done)
        # Pages shift when a product is erased meanwhile, so each missing one is asked for by id.
        missing = iter(unseen)
        while ids := list(islice(missing, LOOK_UP_AT_ONCE)):
            state = await self._keep(state, await self.remote.listings(profile, ids))
        progress("Indexing", 1)
        await self._finish(replace(state, passed_at=self.clock()), read_at)
        return profile, len(await self.db.read(repository.listing_ids))

    async def _keep(self, state: SyncState, found: Mapping[str, Listing | None]) -> SyncState:
        def write(connection: Connection) -> SyncState:
            known = repository.listings_by_id(connection, found)
            gone = [key for key in known if found[key] is None]
            for_sale = [listing for listing in found.values() if listing]
            changed = [listing for listing in for_sale if listing != known.get(listing.id)]
            repository.remove_listings(connection, gone)
            repository.save_listings(connection, changed)
            indexing.set_prices(connection, [one for one in changed if one.id in known])
            indexing.set_stock(connection, for_sale, self.clock())
            needs_indexing = gone or any(
                one.id not in known or one.without_figures != known[one.id].without_figures
                for one in changed
            )
            if not (needs_indexing and state.is_indexed):
                return state
            repository.save_state(connection, stale := replace(state, is_indexed=False))
            return stale

        return await self.db.write(write) if found else state

    async def _finish(self, state: SyncState, read_at: float | None) -> None:
        if not state.is_indexed:
            await asyncio.to_thread(indexing.rebuild, self.db, state.profile.currency, self.clock)
        since = read_at and read_at - OVERLAP_SECONDS
        done = replace(state, is_indexed=True, changed_since=since, synced_at=self.clock())

        def write(connection: Connection) -> None:
            repository.save_state(connection, done)
            repository.forget_expired(connection, self.clock())

        await self.db.write(write)
