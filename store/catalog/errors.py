"""What the catalog refuses."""

from dataclasses import dataclass

from store.errors import InvalidInput, ItemUnavailable


@dataclass
class QueryTooLong(InvalidInput):
    most: int


@dataclass
class TooManyCategories(InvalidInput):
    most: int


@dataclass
class PageOutOfRange(InvalidInput):
    most: int


@dataclass
class UnknownItem(ItemUnavailable):
    variant_id: str


@dataclass
class NoLongerSold(ItemUnavailable):
    title: str
