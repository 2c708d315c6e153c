from decimal import Decimal

import pytest

from agent.replies.proof.amounts import amounts
from agent.replies.proof.references import references
from language.choosing import OTHER, conversation_language, preferred_language
from language.say import LOCALES, first_language
from store.addresses import Address, normalized


@pytest.mark.parametrize(
    ("so_far", "text", "after"),
    [
        ("", "Hola, ¿tienen miel?", "es"),
        ("", "J’aimerais une théière", "fr"),
        ("", "Habt ihr Kekse?", "de"),
        ("", "add Pain au chocolat and Dulce de leche", "en"),
        ("", "Quero dois sucos, por favor", OTHER),
        ("", "赤を2つください", OTHER),
        ("", "cookies", ""),
        ("de", "ok", "de"),
        ("de", "ok thanks", "de"),
        ("de", "Salt and Vinegar Chips with the Dip", "de"),
        ("de", "12 Rue de la Paix, Paris, you.want.this@example.com", "de"),
        ("en", "Unter den Linden 5, Berlin, Deutschland", "en"),
        ("en", "東京都千代田区丸の内1-1", "en"),
        ("de", "Sorry, can you say that in English?", "en"),
    ],
)
def test_a_conversations_language_changes_only_on_clear_words(so_far, text, after):
    assert conversation_language(text, so_far) == after


@pytest.mark.parametrize(
    ("header", "code"),
    [
        ("de-CH", "de"),
        ("it-IT,it;q=0.9,en;q=0.5,fr;q=0.8", "fr"),
        ("es-419, en", "es"),
        ("de;q=0, *", ""),
        ("../../de;q=x,,", ""),
    ],
)
def test_the_browsers_best_language_that_the_shop_speaks(header, code):
    assert preferred_language(header) == code


@pytest.mark.parametrize(
    ("country", "region", "codes"),
    [
        ("Deutschland", "", ("DE", "")),
        ("Oesterreich", "", ("AT", "")),
        ("Kanada", "Neuschottland", ("CA", "NS")),
        ("Canadá", "Québec", ("CA", "QC")),
        ("États-Unis", "Californie", ("US", "CA")),
        ("etats unis", "OR", ("US", "OR")),
        ("EE. UU.", "Nueva York", ("US", "NY")),
        ("Atlantis", "", ("Atlantis", "")),
    ],
)
def test_places_are_known_by_their_names_in_each_language(country, region, codes):
    address = normalized(Address(address_country=country, address_region=region))
    assert (address.address_country, address.address_region) == codes


@pytest.mark.parametrize("code", LOCALES)
@pytest.mark.parametrize(
    ("currency", "value"),
    [("EUR", "1234.50"), ("USD", "1234.50"), ("CAD", "1234.50"), ("JPY", "123450")],
)
def test_the_check_on_a_models_words_reads_each_languages_money(code, currency, value):
    written = first_language(code).money(123450, currency)
    assert [amount.value for amount in amounts(written)] == [Decimal(value)]


@pytest.mark.parametrize(
    ("text", "values"),
    [
        ("Das macht 1.234,50.", ["1234.50"]),
        ("Nur 12,- €", ["12"]),
        ("Son 5 US$.", ["5"]),
        ("Das kostet zweihundertfünfundzwanzig Euro.", ["225"]),
        ("Cela fait quatre-vingt-dix-neuf euros.", ["99"]),
        ("Cuesta treinta y cinco dólares.", ["35"]),
        ("Tiene un peso de 1,25 kilos y mide 2,50 metros.", []),
        ("Ein Glas reicht für zwei Personen.", []),
    ],
)
def test_it_reads_amounts_as_people_write_them(text, values):
    assert [amount.value for amount in amounts(text)] == list(map(Decimal, values))


@pytest.mark.parametrize(
    "text",
    [
        "Ihre Bestellnummer lautet 48213.",
        "Votre commande n° 48213 est confirmée.",
        "Su número de pedido es 48213.",
    ],
)
def test_it_finds_what_is_called_an_orders_number(text):
    assert references(text) == {"48213"}
