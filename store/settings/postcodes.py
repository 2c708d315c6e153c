"""Postcode patterns, such as "US:972*", and the postcodes that each holds. Pure."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

from store.addresses import Address, country_code, postal_rules

_WIDTH = 12  # No postcode is longer.
_BRITISH = ("GB", "GG", "IM", "JE")
_OUTWARD = r"([A-Z]{1,2})(\d{1,2})([A-Z]?)"
_FORMS = 'Write a whole postcode, its start and "*", or a range with "..." between its ends.'


@dataclass(frozen=True, slots=True)
class Span:
    """Every postcode whose key lies from `first` to `last`."""

    place: str
    first: str
    last: str


def span(text: str) -> Span:
    """Read "US:97201", "US:972*" or "US:97201...97209"."""
    name, _, pattern = text.partition(":")
    if not (country := country_code(name)):
        raise ValueError(f'"{text}" must start with a country alone, as in "US:972*".')
    examples = [_compact(country, code) for code in postal_rules(country).postal_code_examples]
    if not examples:
        raise ValueError(f'"{text}" cannot be used, since {country} has no postcodes.')
    ends = [end.strip() for end in pattern.upper().split("...", 1)]
    if country in _BRITISH:
        starts = [_british_start(text, end) for end in ends]
    else:
        starts = [_start(text, country, end, examples) for end in ends]
    if len(starts[0]) != len(starts[-1]) or starts[0] > starts[-1]:
        raise ValueError(f'The ends of "{text}" must be written alike, the lower one first.')
    highest = "9" if "".join(examples).isdigit() else "Z"
    return Span(
        f"{country}:{'...'.join(ends)}",
        country + starts[0].ljust(_WIDTH, "0"),
        country + starts[-1].ljust(_WIDTH, highest),
    )


def spans(places: Iterable[str]) -> tuple[Span, ...]:
    """Those of the places that are postcodes, each before any that holds it."""
    found = [span(place) for place in dict.fromkeys(places) if ":" in place]
    found.sort(key=lambda one: one.first, reverse=True)
    return tuple(sorted(found, key=lambda one: one.last))


def refuse_overlaps(ordered: Iterable[Span]) -> None:
    """One may lie inside another. Any other overlap leaves a postcode with no narrowest place."""
    before: list[Span] = []
    for outer in ordered:
        while before and before[-1].last >= outer.first:
            inner = before.pop()
            if inner.first < outer.first or (inner.first, inner.last) == (outer.first, outer.last):
                raise ValueError(
                    f'"{inner.place}" and "{outer.place}" share postcodes, and neither is the'
                    " narrower. Change one of them."
                )
        before.append(outer)


def holding(ordered: Iterable[Span], address: Address) -> list[str]:
    """The places that hold the address's postcode, narrowest first."""
    country = address.address_country
    code = _compact(country, address.postal_code)
    if country in _BRITISH:
        parts = re.fullmatch(_OUTWARD + r"(\d[A-Z]{2})", code)
        code = _british_key(*parts.groups()) if parts else ""
    key = country + code.ljust(_WIDTH, "0")
    return [one.place for one in ordered if one.first <= key <= one.last] if code else []


def _compact(country: str, code: str) -> str:
    code = re.sub("[^0-9A-Z]", "", code.upper())
    # Some countries write their own letters first, as in LV-1050.
    return code if country in _BRITISH else re.sub(rf"^{re.escape(country)}(?=\d)", "", code)


def _start(text: str, country: str, end: str, examples: list[str]) -> str:
    """What the keys of the postcodes that it stands for start with."""
    start = _compact(country, end)
    if end.endswith("*"):
        is_valid = bool(re.fullmatch(r"[0-9A-Z][0-9A-Z -]*\*", end))
        is_valid &= 0 < len(start) <= max(map(len, examples))
        is_valid &= start.isdigit() or not "".join(examples).isdigit()
    else:
        is_valid = all(rule.match(end) for rule in postal_rules(country).postal_code_matchers)
    if not is_valid:
        raise ValueError(f'"{text}" is not a postcode pattern for {country}. {_FORMS}')
    if country == "US" and len(start) > 5:
        raise ValueError(f'"{text}" has more than 5 digits, which many shoppers leave out.')
    return start


def _british_start(text: str, end: str) -> str:
    if area := re.fullmatch(r"([A-Z]{1,2})\*", end):
        return area[1].ljust(2, "0")
    if re.fullmatch(r"[A-Z]{1,2}\d\*", end):
        name = end.removesuffix("*")
        raise ValueError(
            f'"{text}" could mean the district {name}, or {name}0 to {name}9 too.'
            f' Write "{name}" or "{name}0...{name}9".'
        )
    if district := re.fullmatch(_OUTWARD + r" ?\*?", end):
        key = _british_key(*district.groups())
        return key if district[3] else key[:-1]  # SW1 holds SW1A.
    if parts := re.fullmatch(_OUTWARD + r"( ?\d[A-Z]{2}| \d[A-Z]?\*)", end):
        return _british_key(parts[1], parts[2], parts[3], parts[4].strip(" *"))
    raise ValueError(f'"{text}" is not a postcode pattern such as "BT*", "E1" or "E1 6*". {_FORMS}')


def _british_key(area: str, district: str, letter: str, inward: str = "") -> str:
    """Each part at a fixed width, so that E1 is the start of neither E14 nor EH1."""
    return f"{area:0<2}{district:0>2}{letter:0<1}{inward}"
