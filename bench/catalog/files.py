"""Seeded catalogs and queries for the catalog benchmarks."""

import csv
import random
import string
from collections.abc import Sequence
from pathlib import Path

HEADER = (
    "Handle,Title,Body (HTML),Vendor,Type,Tags,Published,Option1 Name,Option1 Value,Variant SKU,"
    "Variant Grams,Variant Inventory Tracker,Variant Inventory Qty,Variant Inventory Policy,"
    "Variant Price,Variant Barcode,Image Src"
)
SIZES = ("Small", "Medium", "Large", "Family", "Bulk", "Case", "Sample")
SYLLABLES = [consonant + vowel for consonant in "bcdfghklmnprstvz" for vowel in "aeiou"]
SAMPLED_TITLES = 500


def write_catalog(groceries: Path, target: Path, variants: int, per_product: int) -> list[str]:
    """Write a Shopify export in the words of a list of groceries. Return some of its titles."""
    with groceries.open(newline="") as file:
        rows = [row for row in csv.DictReader(file) if row["product_type"]]
    chance = random.Random(1)
    brands = ["".join(chance.choices(SYLLABLES, k=3)).title() for _ in range(6000)]
    prose = [word for row in rows for word in row["product_type"].lower().split()]
    titles: list[str] = []
    written = 0
    with target.open("w", newline="") as file:
        file.write(HEADER + "\n")
        writer = csv.writer(file)
        while written < variants:
            row = chance.choice(rows)
            brand = brands[int(row["manufacturer_id"]) % len(brands)]
            title = f"{brand} {row['product_type'].title()} {row['package_size'].lower()}".strip()
            if len(titles) < SAMPLED_TITLES:
                titles.append(title)
            body = f"<p>{' '.join(chance.choices(prose, k=40))}</p>"
            kind, tag = row["product_category"].title(), row["department"].title()
            product = [title, body, brand, kind, tag, "true", "Size"]
            handle = f"{brand.lower()}-{written}"
            for size in SIZES[: min(chance.randint(1, 2 * per_product - 1), variants - written)]:
                stock = chance.choice([0, *range(5, 50, 5)])
                price = f"{chance.randint(50, 9999) / 100:.2f}"
                barcode = chance.randrange(10**12, 10**13)
                image = f"https://cdn.example/products/{handle}.jpg"
                offer = [size, f"G-{written}", 250, "shopify", stock, "deny", price, barcode, image]
                writer.writerow([handle, *product, *offer])
                product = [""] * len(product)
                written += 1
    return titles


def with_typo(text: str, chance: random.Random) -> str:
    """Drop, add, change or swap one letter, in one word of at least four letters."""
    words = text.lower().split()
    places = [place for place, word in enumerate(words) if len(word) >= 4 and word.isalpha()]
    if places:
        place = chance.choice(places)
        word = words[place]
        while words[place] == word:
            at, letter = chance.randrange(len(word) - 1), chance.choice(string.ascii_lowercase)
            edits = ("", letter + word[at], letter)
            swapped = word[:at] + word[at + 1] + word[at] + word[at + 2 :]
            words[place] = chance.choice(
                [*(word[:at] + e + word[at + 1 :] for e in edits), swapped]
            )
    return " ".join(words)


def shopper_queries(titles: Sequence[str]) -> dict[str, list[str]]:
    chance = random.Random(2)
    nouns = [[word for word in title.split()[1:] if word.isalpha()] or ["milk"] for title in titles]
    return {
        "title": list(titles),
        "title with a typo": [with_typo(title, chance) for title in titles],
        "one word": [chance.choice(words) for words in nouns],
        "sentence": [f"do you have any {' '.join(words[:2])}" for words in nouns],
        "unrelated words": [" ".join(w[0] for w in chance.sample(nouns, 3)) for _ in titles],
        "SKU": [f"G-{number}" for number in range(len(titles))],
    }
