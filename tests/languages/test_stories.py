from tests.api.platforms import PROFILE, Platform, card, lines, whole
from tests.support import mail
from tests.support.models import call
from tests.support.ucp import Web, profile

FRENCH = {"Accept-Language": "fr-CA,fr;q=0.9,en;q=0.8"}


def adding(product_id="oat", quantity=1):
    return call("add_to_checkout", product_id=product_id, quantity=quantity, last_step=True)


async def test_a_german_conversation_ends_in_a_german_receipt_and_email(open_a_shop, model):
    store = await open_a_shop(model)
    jana = store.shopper(headers={"Accept-Language": "en-US"})
    model.will(adding(quantity=2), call("get_checkout", last_step=True))

    added = await jana.says("Ich hätte gern zweimal Oat Cookies")
    assert added.text.startswith("2 × Oat Cookies hinzugefügt.")
    assert "10,98\u00a0$" in (await jana.says("ok")).text
    assert "$10.98" in model.prompts[-1]
    await jana.gives_details(address_country="Vereinigte Staaten")
    receipt = await jana.pays()

    assert "ist bestätigt" in receipt.text
    [email] = [m for m in await mail.arrives(store) if m["To"] == "mira@example.com"]
    assert "Ihre Bestellung" in email["Subject"]
    assert "Zwischensumme: 9,98\u00a0$" in mail.text(email)
    assert "Vereinigte Staaten" in mail.text(email)
    page = await store.http.get(receipt.order["permalink_url"], headers=FRENCH)
    assert '<html lang="de">' in page.text
    assert "Vielen Dank für Ihre Bestellung" in page.text


async def test_a_checkout_follows_a_conversation_that_changes_language(open_a_shop, model):
    store = await open_a_shop(model.will("Claro."))
    ada = store.shopper(headers=FRENCH)
    link = (await ada.adds("oat")).checkout["continue_url"]
    assert "Votre panier" in (await store.http.get(link)).text

    await ada.says("Hola, ¿puede hablar español?")

    assert "Su cesta" in (await store.http.get(link, headers=FRENCH)).text


async def test_a_french_browser_gets_french_pages_and_staff_do_not(store, ada):
    front = await store.http.get("/", headers=FRENCH)
    assert '<html lang="fr">' in front.text
    assert "4,99\u00a0$US" in front.text
    assert "Reconnexion" in front.text  # For the scripts.

    link = (await ada.adds("oat")).checkout["continue_url"]
    assert "Sous-total" in (await store.http.get(link, headers=FRENCH)).text
    staff = await store.http.get("/staff", headers=FRENCH, follow_redirects=True)
    assert '<html lang="en">' in staff.text


async def test_a_platforms_context_outranks_its_header_and_lasts_to_the_email(open_a_shop):
    store = await open_a_shop(transport=Web({PROFILE: profile("2026-08-25")}).transport())
    platform = Platform(store.http, headers=FRENCH)

    checkout = await platform.call(
        "create_checkout", line_items=lines(oat=1), context={"language": "es-MX"}
    )
    assert "Falta un correo electrónico." in [m["content"] for m in checkout["messages"]]
    await platform.call("update_checkout", checkout["id"], **whole(oat=1))
    await platform.call("complete_checkout", checkout["id"], payment={"instruments": [card()]})

    [email] = [m for m in await mail.arrives(store) if m["To"] == "mira@example.com"]
    assert "Gracias por su pedido" in mail.text(email)


async def test_with_nothing_else_to_go_by_the_shop_speaks_its_own_language(open_a_shop):
    store = await open_a_shop(language="de")
    ada = store.shopper(headers={"Accept-Language": "it"})

    assert "ist bestätigt" in (await ada.buys()).text
    [email] = [m for m in await mail.arrives(store) if m["To"] == "mira@example.com"]
    assert "Ihre Bestellung" in email["Subject"]


async def test_in_a_language_that_the_shop_lacks_the_model_has_the_last_word(open_a_shop, model):
    store = await open_a_shop(model.will(adding(), "Ho aggiunto i biscotti."))

    reply = await store.shopper().says("Buongiorno, vorrei dei biscotti")

    assert (reply.text, reply.items) == ("Ho aggiunto i biscotti.", {"oat": 1})


async def test_the_offline_model_still_answers_in_such_a_conversation(ada):
    await ada.says("クッキーはありますか")

    reply = await ada.says("add oat cookies")

    assert reply.text.startswith("Added 1 × Oat Cookies.")
    assert reply.items == {"oat": 1}


async def test_a_german_price_is_shown_only_if_it_is_on_record(open_a_shop, model):
    search = call("search_shopping_catalog", query="teapot")
    model.will(search, "Sie kostet 24,50 $.", "Heute kostet sie nur zwölf Dollar.")
    jana = (await open_a_shop(model)).shopper()

    assert (await jana.says("Was kostet eine Teekanne?")).text == "Sie kostet 24,50 $."
    assert (await jana.says("Geht es billiger?")).text.startswith("Ich kann nur Beträge")


async def test_a_warning_names_what_is_avoided_in_the_shoppers_language(open_a_shop, model):
    model.will(call("remember", avoid=["tree nuts"], last_step=True))
    jana = (await open_a_shop(model)).shopper()

    assert "ohne Schalenfrüchte" in (await jana.says("Ich habe eine Nussallergie")).text
    assert "Schalenfrüchte" in (await jana.adds("oat")).text
