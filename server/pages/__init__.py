"""The storefront, the hosted checkout and the staff console."""

from fastapi import FastAPI

from server.pages.assets import asset_routes
from server.pages.chat.storefront import Storefront
from server.pages.hosted import HostedPages
from server.pages.rendering import Pages
from server.pages.staff import staff_routes
from server.services import Services


def add_pages(app: FastAPI, services: Services) -> None:
    pages = Pages(services)
    app.router.routes += [
        *Storefront(pages).routes(),
        *HostedPages(pages).routes(),
        *staff_routes(pages),
        *asset_routes(services),
    ]
