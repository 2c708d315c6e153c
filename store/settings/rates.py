"""The merchant's shipping, tax and discount settings. Amounts are in major units, as typed."""

import re
from collections import Counter
from collections.abc import Collection, Iterator
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal
from functools import cached_property
from typing import Annotated, Self

from pydantic import AfterValidator, AwareDatetime, ConfigDict, Field, model_validator

from store.addresses import (
    Address,
    address_faults,
    country_code,
    normalized,
    region_code,
    region_fault,
)
from store.catalog.model import NO_TAX, STANDARD_TAX, Variant
from store.settings import postcodes
from store.settings.loading import Section

EVERYWHERE = "*"

_COLLECTING = re.compile(
    r"\b(?:collect(?:ion)?\b(?! on delivery)|pick[ -]?up\b|in[ -]store\b|retrait|retirer"
    r"|recog(?:ida|er)|ritiro|(?:af|op)ha(?:len|al))|abhol",
    re.I,
)


def _place(text: str) -> str:
    """Read "US", "US-OR" or "*"."""
    if text == EVERYWHERE:
        return text
    if whole := country_code(text):
        return whole
    name, _, region = text.partition("-")
    country = country_code(name)
    if not country or not (code := region_code(country, region)):
        raise ValueError(f'"{text}" is not a country such as "US" or a region such as "US-OR".')
    return f"{country}-{code}"


def _place_or_postcodes(text: str) -> str:
    return postcodes.span(text).place if ":" in text else _place(text)


Place = Annotated[str, AfterValidator(_place)]
PlaceOrPostcodes = Annotated[str, AfterValidator(_place_or_postcodes)]
Amount = Annotated[Decimal, Field(ge=0)]
Percent = Annotated[Decimal, Field(ge=0, le=100)]


def places_of(address: Address, spans: tuple[postcodes.Span, ...]) -> tuple[str, ...]:
    """Every place that holds the address, narrowest first."""
    wider = _widening(f"{address.address_country}-{address.address_region}")
    return (*postcodes.holding(spans, address), *wider) if spans else wider


def _country_of(place: str) -> str:
    return place[:2]


def _widening(place: str) -> tuple[str, ...]:
    return place, place.partition("-")[0], EVERYWHERE


def _refuse_repeats(what: str, names: list[str]) -> None:
    for name, count in Counter(names).items():
        if count > 1:
            raise ValueError(f"{what} {name} is listed twice.")


class ShippingRate(Section):
    id: str = Field(pattern=r"^[\w-]+$")
    title: str
    description: str = ""
    price: Amount
    per_kg: Amount = Decimal(0)
    max_kg: Amount | None = None
    free_over: Amount | None = None

    @property
    def sounds_like_pickup(self) -> bool:
        """It may still be a carrier's pickup point, so it is shipped like any other."""
        return bool(_COLLECTING.search(self.title))


class ShippingZone(Section):
    to: tuple[PlaceOrPostcodes, ...] = Field(min_length=1)
    rates: tuple[ShippingRate, ...]  # None at all excludes these places from a wider zone.

    @model_validator(mode="after")
    def _distinct_rates(self) -> Self:
        _refuse_repeats("The rate id", [rate.id for rate in self.rates])
        _refuse_repeats("The rate title", [rate.title for rate in self.rates])
        return self


class PickupPlace(Section):
    model_config = ConfigDict(str_strip_whitespace=True)

    id: str = Field(pattern=r"^[\w-]+$")
    name: str = Field(min_length=1)
    street: str = Field(min_length=1)
    city: str = ""
    region: str = ""
    postal_code: str = ""
    country: str
    instructions: str = ""

    @model_validator(mode="after")
    def _can_be_found(self) -> Self:
        for name, fault in address_faults(self.address).items():
            key = {"address_locality": "city"}.get(name, name.removeprefix("address_"))
            raise ValueError(f"Its {key} is {'missing' if fault == 'required' else 'not valid'}.")
        return self

    @cached_property
    def address(self) -> Address:
        parts = self.city, self.region, self.postal_code, self.country
        return normalized(Address(self.street, "", *parts))


class TaxRate(Section):
    place: PlaceOrPostcodes
    percent: Percent
    product_class: Annotated[str, AfterValidator(str.lower)] = STANDARD_TAX
    on_shipping: bool | None = None  # Overrides the shop-wide choice for this place.


class Tax(Section):
    included: bool = False
    on_shipping: bool = False
    home: Place | None = None  # Where a sale with no address is taxed.
    rates: tuple[TaxRate, ...] = ()

    @model_validator(mode="after")
    def _distinct_rates(self) -> Self:
        _refuse_repeats("The rate for", [f"{r.place} {r.product_class}" for r in self.rates])
        postcodes.refuse_overlaps(self.spans)
        return self

    @cached_property
    def spans(self) -> tuple[postcodes.Span, ...]:
        return postcodes.spans(rate.place for rate in self.rates)

    def places(self, address: Address) -> tuple[str, ...]:
        """Where a sale is taxed; empty until that is known."""
        if address.address_country:
            return places_of(address, self.spans)
        return _widening(self.home) if self.home else ()

    def rate(self, places: tuple[str, ...], product_class: str) -> TaxRate | None:
        """The class's rate in the narrowest place that has one, else the standard rate.

        A narrower place whose standard rate is lower still, such as a tax-free island, wins.
        """
        if product_class == NO_TAX:
            return None
        standard = None
        for place in places:
            here = {rate.product_class: rate for rate in self.rates if rate.place == place}
            if own := here.get(product_class):
                return standard if standard and standard.percent < own.percent else own
            standard = standard or here.get(STANDARD_TAX)
        return standard

    def names_class(self, product_class: str) -> bool:
        named = (STANDARD_TAX, NO_TAX, *(rate.product_class for rate in self.rates))
        return product_class in named

    def names_country(self, country: str) -> bool:
        """A rate for one region names its country: the other regions pay none."""
        standard = (rate.place for rate in self.rates if rate.product_class == STANDARD_TAX)
        return any(_country_of(place) in (country, EVERYWHERE) for place in standard)

    def unclear(self, product_class: str) -> Iterator[str]:
        """Taxed places with no rate for the class, inside a wider place that has a higher one."""
        own = {rate.place for rate in self.rates if rate.product_class == product_class}
        for rate in self.rates:
            if own and rate.place not in own and rate.percent:
                inside = (ps for ps in self._around(rate.place, own) if not own.isdisjoint(ps))
                if any(self.rate(places, product_class) is rate for places in inside):
                    yield rate.place

    def _around(self, place: str, named: set[str]) -> list[tuple[str, ...]]:
        """The place and those that hold it. Postcodes could lie in any of the named regions."""
        if ":" not in place:
            return [_widening(place)]
        own, country = postcodes.span(place), _country_of(place)
        wider = [s.place for s in self.spans if s.first <= own.first and own.last <= s.last]
        regions = [name for name in named if name.startswith(f"{country}-")]
        return [(*wider, *_widening(region)) for region in (country, *regions)]


def _category(path: str) -> str:
    return " > ".join(level.strip() for level in path.casefold().split(">"))


def is_under(category: str, paths: Collection[str]) -> bool:
    """Whether any of the paths has this level, or this run of levels."""
    return any(f" > {_category(category)} > " in f" > {_category(path)} > " for path in paths)


class Goods(Section):
    """Whatever any of the lists names. With no list, everything."""

    products: tuple[str, ...] = Field((), min_length=1)
    categories: tuple[Annotated[str, AfterValidator(_category)], ...] = Field((), min_length=1)
    tags: tuple[Annotated[str, AfterValidator(str.casefold)], ...] = Field((), min_length=1)

    @property
    def is_narrowed(self) -> bool:
        return bool(self.products or self.categories or self.tags)

    def covers(self, item: Variant, filed_under: Collection[str] = ()) -> bool:
        return (
            not self.is_narrowed
            or any(name in self.products for name in (item.product_id, item.id, item.sku))
            or any(tag.casefold() in self.tags for tag in item.tags)
            or any(is_under(name, filed_under) for name in self.categories)
        )


class Discount(Goods):
    title: str
    code: str | None = Field(None, min_length=1)  # With none, it applies by itself.
    percent: Percent | None = None
    amount: Amount | None = None
    free_shipping: bool = False
    minimum: Amount = Decimal(0)
    starts: AwareDatetime | date | None = None
    ends: AwareDatetime | date | None = None
    max_uses: int | None = Field(None, ge=0)
    combines: bool = False  # Its code may be used together with any other.
    once_per_customer: bool = False
    buy: int = Field(0, ge=0)
    get: int = Field(0, ge=0)
    buy_from: Goods | None = None  # What must be bought, if not the discounted goods themselves.

    @model_validator(mode="after")
    def _one_kind(self) -> Self:
        if [self.percent is not None, self.amount is not None, self.free_shipping].count(True) != 1:
            raise ValueError("Give exactly one of percent, amount and free_shipping.")
        if (self.buy or self.get or self.buy_from) and not (self.buy and self.get and self.percent):
            raise ValueError("Give buy, get and percent together. For free, percent = 100.")
        return self

    @property
    def key(self) -> str:
        """What its uses are counted under."""
        return (self.code or self.title).casefold()

    @property
    def named_goods(self) -> tuple[Goods, ...]:
        return (self, self.buy_from) if self.buy_from else (self,)

    def has_started(self, now: float) -> bool:
        return self.starts is None or now >= _timestamp(self.starts, timedelta())

    def has_ended(self, now: float) -> bool:
        return self.ends is not None and now >= _timestamp(self.ends, timedelta(days=1))


def _timestamp(moment: datetime | date, day_offset: timedelta) -> float:
    if isinstance(moment, datetime):
        return moment.timestamp()
    return (datetime.combine(moment, time(), UTC) + day_offset).timestamp()


class Rates(Section):
    """Everything that pricing needs from settings."""

    currency: str
    shipping: tuple[ShippingZone, ...]
    tax: Tax
    discounts: tuple[Discount, ...]
    pickup: tuple[PickupPlace, ...] = ()
    needs_named_tax: bool = False  # Sell nothing whose class or country has no rate.
    total_step: int = 1  # The provider charges only multiples of this, in minor units.

    @model_validator(mode="after")
    def _distinct(self) -> Self:
        _refuse_repeats("The shipping place", [place for z in self.shipping for place in z.to])
        _refuse_repeats("The discount", [discount.key for discount in self.discounts])
        _refuse_repeats("The pickup name", [place.name for place in self.pickup])
        _refuse_repeats("The pickup or rate id", [*self.rate_ids, *(p.id for p in self.pickup)])
        postcodes.refuse_overlaps(self.spans)
        return self

    @model_validator(mode="after")
    def _pickup_can_be_taxed(self) -> Self:
        for place in self.pickup:
            country = place.address.address_country
            if self.differ_by_region(country, ships=False) and region_fault(place.address):
                raise ValueError(f"The pickup {place.id} needs a valid region, for its tax.")
            if self.differ_by_postcode(country, ships=False) and not place.postal_code:
                raise ValueError(f"The pickup {place.id} needs a postal_code, for its tax.")
        return self

    @property
    def rate_ids(self) -> set[str]:
        return {rate.id for zone in self.shipping for rate in zone.rates}

    @property
    def is_pickup_only(self) -> bool:
        return bool(self.pickup) and not self.rate_ids

    @cached_property
    def spans(self) -> tuple[postcodes.Span, ...]:
        return postcodes.spans(place for zone in self.shipping for place in zone.to)

    def shipping_to(self, address: Address) -> tuple[ShippingRate, ...]:
        """The rates of the narrowest zone that holds the address."""
        for place in places_of(address, self.spans):
            for zone in self.shipping:
                if place in zone.to:
                    return zone.rates
        return ()

    def _countries(self) -> set[str]:
        """Where goods are sent or picked up."""
        served = {_country_of(place) for z in self.shipping if z.rates for place in z.to}
        return served | {place.address.address_country for place in self.pickup}

    def lacks_tax_for(self, product_class: str) -> bool:
        return self.needs_named_tax and not self.tax.names_class(product_class)

    def tax_gaps(self, classes: Collection[str]) -> str:
        """What a shop that collects tax must add, so that no sale is left to a guess."""
        served = self._countries()
        gaps = [
            *(f'the class "{name}"' for name in sorted(classes) if not self.tax.names_class(name)),
            *(f'the place "{name}"' for name in sorted(served) if not self.tax.names_country(name)),
            *(f'the class "{c}" in "{p}"' for c in sorted(classes) for p in self.tax.unclear(c)),
        ]
        advice = "Add each, with percent = 0 where you collect none."
        is_incomplete = gaps and self.tax.rates
        return f"tax.rates has no rate for {', '.join(gaps)}. {advice}" if is_incomplete else ""

    def tax_awaits(self, address: Address) -> bool:
        """Whether the rest of a shipping address could change the tax."""
        if country := address.address_country:
            return (not address.address_region and self.differ_by_region(country, False)) or (
                not address.postal_code and self.differ_by_postcode(country, False)
            )
        return len(self._countries() | {rate.place for rate in self.tax.rates}) > 1

    def differ_by_region(self, country: str, ships: bool) -> bool:
        zoned = [place for zone in self.shipping for place in zone.to] if ships else []
        places = (*zoned, *(rate.place for rate in self.tax.rates))
        return any(place.startswith(f"{country}-") for place in places)

    def differ_by_postcode(self, country: str, ships: bool) -> bool:
        spans = self.spans + self.tax.spans if ships else self.tax.spans
        return any(_country_of(span.place) == country for span in spans)

    def amounts(self) -> Iterator[tuple[str, Decimal]]:
        """Every amount of money with its key, to check that the currency can express it."""
        for number, zone in enumerate(self.shipping):
            for rate in zone.rates:
                yield f"shipping.{number}.{rate.id}.price", rate.price
                yield f"shipping.{number}.{rate.id}.per_kg", rate.per_kg
                yield f"shipping.{number}.{rate.id}.free_over", rate.free_over or Decimal(0)
        for number, discount in enumerate(self.discounts):
            yield f"discounts.{number}.amount", discount.amount or Decimal(0)
            yield f"discounts.{number}.minimum", discount.minimum
