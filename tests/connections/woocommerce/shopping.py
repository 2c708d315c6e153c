from server.pages.staff.console import SIGN_IN

BERLIN = {
    "street_address": "Gartenstr. 4",
    "address_locality": "Berlin",
    "address_region": "",
    "postal_code": "10115",
    "address_country": "DE",
}
VIENNA = BERLIN | {"address_locality": "Wien", "postal_code": "1010", "address_country": "AT"}


async def gets_a_quote(shopper, product_id, quantity=1, codes=(), address=BERLIN):
    await shopper.adds(product_id, quantity)
    if codes:
        await shopper.presses("update_checkout", discount_codes=list(codes))
    return await shopper.gives_details(**address)


def options(reply):
    [group] = reply.checkout["fulfillment"]["methods"][0]["groups"]
    return {option["title"]: option["id"] for option in group["options"]}


async def console_page(store, path):
    await store.http.get(f"{SIGN_IN}/{store.shop.staff.sessions.new_link()}")
    return (await store.http.get(path)).raise_for_status().text
