"""Turn the rows of one product into what the catalog stores, or into reasons for skipping."""

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import chain, islice, takewhile

from store.catalog.model import NO_TAX, STANDARD_TAX
from store.catalog.repository import pairs
from store.errors import InvalidInput
from store.importing import values
from store.importing.entry import Entry
from store.importing.ids import MAX_VARIANTS, variant_title
from store.importing.numbers import NumberStyle
from store.importing.report import ImportReport, Skipped
from store.importing.scratch import Staged
from store.importing.stock import StockReader
from store.importing.stored import Assembled, VariantRow, merged
from store.importing.table.headings import OPTION, Doubt, UnclearColumns
from store.money import round_half_up

MAX_ID = 200
MAX_TITLE = 500
MAX_LABEL = 255
MAX_TAGS = 250
MAX_PICTURES = 24
MAX_ATTRIBUTES = 30
FOREVER = 2**53

Prices = tuple[int, int | None, int | None, int | None, int | None]
Built = dict[str, tuple[VariantRow, Staged]]


class OffSale(InvalidInput):
    """The row can be read, and it takes its item off sale."""


@dataclass(frozen=True)
class Assembler:
    """Adds what it skips, and what is worth a note, to the report."""

    numbers: NumberStyle
    stock: StockReader
    report: ImportReport
    on_sale: Callable[[str], Assembled | None]  # By product id.
    is_update: bool

    def product(self, product_id: str, rows: Iterator[Staged]) -> tuple[Assembled | None, Built]:
        """The product to store, and those of its variants that were read from the file."""
        pictures: dict[str, None] = {}
        rows = _gathering(pictures, rows)
        group = list(islice(rows, MAX_VARIANTS + 2))
        sellers = [staged for staged in group if staged.entry.sells]
        if len(sellers) > MAX_VARIANTS or len(group) > MAX_VARIANTS + 1:
            for staged in chain(group, rows):
                reason = f"Its product has more than {MAX_VARIANTS:,} variants."
                self._skip(staged, InvalidInput(staged.entry.skip or reason))
            return self.on_sale(product_id) if self.is_update else None, {}
        leader = next((staged for staged in group if staged.entry.leads), None)
        head = leader and leader.entry
        old = self.on_sale(product_id) if self.is_update else None
        built, unread, withdrawn = self._variants(sellers, head, old)
        if leader and not sellers:
            try:
                _check_for_sale(leader.entry, None)
                if not old:
                    raise InvalidInput("It has no variants.")
            except InvalidInput as problem:
                self._skip(leader, problem)
                return None if isinstance(problem, OffSale) else old, {}
        entries = [staged.entry for _, staged in built.values()]
        product = None
        if lead := (head if entries or not sellers else None) or next(iter(entries), None):
            product = _described(product_id, lead, entries or [lead], built, list(pictures))
        if old := old or (self.on_sale(product_id) if unread else None):
            stay = [
                self._kept(row, unread.get(row.id), head, built)
                for row in old.variants
                if row.id not in built
                and (row.id in unread or (self.is_update and row.id not in withdrawn))
            ]
            product = merged(old, product) if product and self.is_update else product or old
            places = {row.id: place for place, row in enumerate(old.variants)}
            members = [*stay, *(row for row, _ in built.values())]
            members.sort(key=lambda row: places.get(row.id, len(places)))
            product = replace(product, variants=members)
        return product if product and product.variants else None, built

    def _variants(
        self, sellers: Sequence[Staged], head: Entry | None, old: Assembled | None
    ) -> tuple[Built, dict[str, Staged], set[str]]:
        """Those that were read, those on sale whose row cannot be, and those taken off sale."""
        built: Built = {}
        unread, withdrawn = {}, set()
        before = {row.id: row for row in old.variants} if old else {}
        chosen: dict[str, Entry] = {}
        for staged in sellers:
            entry = staged.entry
            try:
                _check_for_sale(entry, head)
                variant = self._variant(staged, head or entry, old, before.get(staged.id))
                if staged.id in built:
                    raise _repeat(entry, built[staged.id][1].entry)
            except UnclearColumns:
                raise
            except InvalidInput as problem:
                self._skip(staged, problem)
                if isinstance(problem, OffSale):
                    withdrawn.add(staged.id)
                elif staged.old_price is not None:
                    unread[staged.id] = staged
                continue
            # Where a row for "any size" overlaps another, the first counts, as in WooCommerce.
            first = chosen.setdefault(variant.options, entry)
            if first is entry or not (first.pool or entry.pool):
                built[staged.id] = self._stocked(variant, staged, head), staged
                self._note(entry.note)
        return built, unread, withdrawn

    def _stocked(self, variant: VariantRow, staged: Staged, head: Entry | None) -> VariantRow:
        counted = (head if staged.entry.shares_stock else None) or staged.entry
        if self.is_update:  # An empty cell changes nothing.
            counted = counted._replace(untracked=False)
        stock, pool = self.stock.settle(staged, counted, variant.stock, variant.pool)
        is_same = (stock, pool) == (variant.stock, variant.pool)
        return variant if is_same else variant._replace(stock=stock, pool=pool)

    def _kept(
        self, row: VariantRow, unread: Staged | None, head: Entry | None, built: Built
    ) -> VariantRow:
        """As it was, but for a new stock figure, so that a bad price cannot oversell."""
        for other, _ in built.values() if row.pool else ():
            if other.pool == row.pool:
                return row._replace(stock=other.stock)
        if unread:
            with suppress(InvalidInput):
                counted = (head if unread.entry.shares_stock else None) or unread.entry
                if (figure := self._stock(counted)) is not None:
                    return row._replace(stock=figure)
        self.stock.leave(row.pool or row.id)
        return row

    def _variant(
        self, staged: Staged, head: Entry, product: Assembled | None, old: VariantRow | None
    ) -> VariantRow:
        """`product` and `old` are what an update changes."""
        entry = staged.entry
        # Only a parent row hands down these values. A first variant's are its own.
        parent = entry if head.sells else head
        names = chain((name for name, _ in head.options), [""] * len(entry.options))
        options = [
            (_label(name or inherited) or "Option", _label(value))
            for (name, value), inherited in zip(entry.options, names, strict=False)
        ]
        if old and {value for _, value in options} <= {value for _, value in pairs(old.options)}:
            options = list(pairs(old.options))
        title = values.plain(entry.title or head.title) or (product.title if product else "")
        if not title:
            raise InvalidInput(self._why_nameless(entry))
        if (
            len(title) > MAX_TITLE
            or max(map(len, (staged.id, entry.group, entry.stock_id))) > MAX_ID
        ):
            raise InvalidInput(f"A name may have {MAX_TITLE} characters, and an id {MAX_ID}.")
        if not staged.id.isprintable() or values.was_rounded(entry.id):
            raise InvalidInput(f'The id "{entry.id}" is damaged. Format its column as text.')
        weighed = entry if entry.weight else parent
        taxable, tax_class = entry.taxable or parent.taxable, entry.tax_class or parent.tax_class
        pool = entry.group if entry.shares_stock else entry.pool
        most, min_age = entry.most or parent.most, entry.min_age or head.min_age
        variant = VariantRow(
            staged.id,
            *self._prices(entry, head if entry.surcharge else entry, old),
            self._stock(head if entry.shares_stock else entry),
            # With a tab, which no variant's id can have.
            f"\t{pool}" if pool else entry.stock_id or None,
            variant_title(title, [value for _, value in options]),
            "\n".join(f"{name}\t{value}" for name, value in options),
            values.link(entry.image or head.product_image or head.image or entry.product_image),
            self._code(entry.sku),
            self._code(entry.barcode),
            self.numbers.grams(weighed.weight, weighed.weight_unit) if weighed.weight else 0,
            values.flag(entry.ships, "requires shipping"),
            _label(tax_class or STANDARD_TAX) if values.flag(taxable, "taxable") else NO_TAX,
            staged.mark,
            values.whole(most, "limit for one order") if most else None,
            _age(min_age) if min_age else None,
            _downloads(entry) if entry.is_download or entry.ships else None,
            _notices(entry) if entry.notices else None,
            None if entry.native_commerce is None else not values.yes_or_no(entry.native_commerce),
        )
        if not old:
            return variant
        given = {
            "title": entry.title or head.title or entry.options,
            "pool": variant.pool,
            "image": entry.image,
            "sku": entry.sku,
            "barcode": entry.barcode,
            "grams": weighed.weight,
            "ships": entry.ships,
            "tax_class": taxable or tax_class,
            "mark": "",
            "most": most,
            "min_age": min_age,
            "notices": variant.notices,
            "withheld_from_google": entry.native_commerce,
            "downloads": entry.downloads or (variant.ships != old.ships and entry.ships),
        }
        return variant._replace(**{name: getattr(old, name) for name in given if not given[name]})

    def _why_nameless(self, entry: Entry) -> str:
        if self.is_update:
            return "No one item on sale has its id or SKU, and a new item needs a name."
        if entry.group:
            return f'No row names its product, "{entry.group[:MAX_ID]}".'
        return "It has no name."

    def _prices(self, entry: Entry, source: Entry, old: VariantRow | None) -> Prices:
        def read(text: str, name: str) -> int:
            currency = self.report.currency
            return self.numbers.price(text, currency, entry.currency, name) if text else 0

        price = read(source.price, "price")
        if old and not source.price:
            reductions = source.sale_price, source.list_price, source.percent_off, source.amount_off
            if not any(reductions):
                return old.price, old.list_price, old.sale_price, old.sale_starts, old.sale_ends
            price = old.price
        elif not source.price:
            raise InvalidInput("It has no price.")
        if entry.surcharge:
            more = read(entry.surcharge.lstrip("+-"), "surcharge")
            price += -more if entry.surcharge.startswith("-") else more
        if price <= 0:
            raise OffSale("Its price is zero.")
        crossed_out = read(source.list_price, "compare-at price")
        list_price = crossed_out if crossed_out > price else None
        sale_price = read(source.sale_price, "sale price")
        if source.percent_off or source.amount_off:
            percent = self.numbers.percent(source.percent_off or "0")
            reduced = round_half_up(price * (100 - percent) / 100) - read(
                source.amount_off, "discount"
            )
            if reduced <= 0:
                raise InvalidInput("Its discount leaves nothing of its price.")
            if reduced < price and sale_price not in (0, reduced):
                raise InvalidInput("Its discount and its sale price disagree.")
            sale_price = sale_price or reduced
        if not source.price and sale_price > price:
            raise InvalidInput("Its sale price is above its price. Give the new price too.")
        if not 0 < sale_price < price:
            return price, list_price, None, None, None
        starts = values.moment(source.sale_starts, ending=False) if source.sale_starts else 0
        ends = values.moment(source.sale_ends, ending=True) if source.sale_ends else FOREVER
        return price, list_price, sale_price, starts, ends

    def _stock(self, entry: Entry) -> int | None:
        """Either column may hold a count or words such as "sold out"."""
        count = None
        for text in filter(None, (entry.availability, entry.stock)):
            if any(map(str.isdigit, text)):
                count = self.numbers.count(text, entry.is_measured)
            elif (available := values.availability(text)) is None:
                raise InvalidInput(f'The stock "{text[:40]}" is not a count or "in stock".')
            elif not available:
                return 0
            if count == 0:
                break
        return count

    def _code(self, text: str) -> str | None:
        if values.was_rounded(text):
            self._note("Codes that a spreadsheet had rounded, as in 7.41E+11, were left out.")
            return None
        return text[:MAX_LABEL] or None

    def _skip(self, staged: Staged, problem: InvalidInput) -> None:
        is_intended = isinstance(problem, OffSale) and staged.old_price is None
        self.report.skipped.append(Skipped(staged.entry.row, str(problem), is_intended))

    def _note(self, note: str) -> None:
        if note and note not in self.report.notes:
            self.report.notes.append(note)


def _described(
    product_id: str, lead: Entry, entries: Sequence[Entry], built: Built, pictures: list[str]
) -> Assembled:
    return Assembled(
        product_id,
        values.plain((lead.leads and lead.title) or _shared_title(entries))[:MAX_TITLE],
        values.prose(lead.description or entries[0].description),
        _label(lead.brand) or None,
        _labels([" > ".join(map(str.strip, path.split(">"))) for path in lead.categories]),
        # From every row, since a tag on any of them may call for approval.
        _labels(list(dict.fromkeys(tag for entry in (lead, *entries) for tag in entry.tags))),
        values.link(lead.url),
        [row for row, _ in built.values()],
        pictures if len(pictures) > 1 else (),  # A lone picture is already on the variants.
        _attributes(lead, entries),
    )


def _attributes(lead: Entry, entries: Sequence[Entry]) -> list[tuple[str, str]]:
    """From every row. A fact that differs between variants says which it is about."""
    facts: dict[str, dict[str, str]] = {}
    for entry in entries if lead.sells else (lead, *entries):
        for name, text in entry.attributes:
            which = " / ".join(value for _, value in entry.options if value)
            facts.setdefault(name, {})[which] = text

    def joined(texts: dict[str, str]) -> str:
        is_shared = len(texts) == len(entries) or lead.leads
        if is_shared and len(set(texts.values())) == 1:
            return next(iter(texts.values()))
        return "; ".join(f"{which}: {text}" if which else text for which, text in texts.items())

    # Where there are too many, what could harm someone is kept.
    names = sorted(facts, key=lambda name: not re.search("allerg|ingredient", name, re.I))
    return [(_label(name), values.prose(joined(facts[name]))) for name in names[:MAX_ATTRIBUTES]]


def _repeat(entry: Entry, first: Entry) -> InvalidInput:
    """A column that tells two rows of one item apart is a choice that nobody has named."""
    if not (entry.leads or first.leads):
        ours, theirs = dict(entry.attributes), dict(first.attributes)
        subject = f"which variant is sold, as in rows {first.row} and {entry.row}"
        if name := next((name for name in ours if theirs.get(name, ours[name]) != ours[name]), ""):
            return UnclearColumns([Doubt(name, subject, OPTION)])
    if entry.weight != first.weight:
        return InvalidInput(f'Only its weight tells it from row {first.row}. Give each a "Size".')
    return InvalidInput(f"It repeats the item in row {first.row}.")


def _age(text: str) -> int | None:
    try:
        return values.age(text)
    except InvalidInput as problem:  # It must not stay on sale to everyone.
        raise OffSale(str(problem)) from None


def _notices(entry: Entry) -> str | None:
    try:
        return "\n".join(map("\t".join, values.notices(entry.notices))) or None
    except InvalidInput as problem:  # It must not stay on sale without its warning.
        raise OffSale(str(problem)) from None


def _downloads(entry: Entry) -> str | None:
    """Empty where staff must send it: there is no link, or one that only its own shop can open."""
    if not entry.is_download and values.flag(entry.ships, "requires shipping"):
        return None
    links = [values.link(text) or "" for text in entry.downloads]
    is_usable = all(
        link[:4].lower() == "http" and "/woocommerce_uploads/" not in link for link in links
    )
    return "\n".join(links) if is_usable else ""


def _gathering(pictures: dict[str, None], rows: Iterator[Staged]) -> Iterator[Staged]:
    """Collect every row's pictures, and leave out the rows that only bring one."""
    for staged in rows:
        for link in filter(None, map(values.link, staged.entry.pictures)):
            if len(pictures) < MAX_PICTURES:
                pictures[link] = None
        if staged.entry.sells or staged.entry.leads:
            yield staged


def _check_for_sale(entry: Entry, head: Entry | None) -> None:
    for row in (entry, head) if head else (entry,):
        if row.skip or row.fault:
            reason = row.skip or row.fault
            kind = OffSale if row.skip else InvalidInput
            raise kind(reason if row.row == entry.row else f"See row {row.row}: {reason}")
        if not values.flag(row.status, "status"):
            raise OffSale(f"Its status is {row.status.lower()}.")
        if not values.flag(row.published, "published"):
            raise OffSale("It is not published.")


def _label(text: str) -> str:
    return values.plain(text[:MAX_LABEL]) if text else ""


def _labels(texts: Sequence[str]) -> list[str]:
    return list(dict.fromkeys(filter(None, map(_label, texts[:MAX_TAGS]))))


def _shared_title(entries: Sequence[Entry]) -> str:
    """Feeds name each variant in full: "Apron - Red" and "Apron - Blue" are an "Apron"."""
    titles = [entry.title.split() for entry in entries]
    shared = [at[0] for at in takewhile(lambda at: len(set(at)) == 1, zip(*titles, strict=False))]
    if len(shared) == len(titles[0]) or len(shared) * 3 < len(titles[0]):
        return entries[0].title
    return " ".join(shared).rstrip(" -–,/(|:") or entries[0].title
