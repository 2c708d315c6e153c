from selectolax.lexbor import LexborHTMLParser

from tests.support.chat_hosts import ChatHost


async def test_a_chat_hosts_basket_is_paid_at_the_shops_own_checkout(woo, pot, connect):
    store = await connect()

    drawn = await ChatHost(store.http).call("press_in_view", form={"do": "add", "product_id": pot})

    link = LexborHTMLParser(drawn["html"]).css_first("#continue").attributes["href"]
    assert (await store.http.get(link)).headers["location"].startswith(woo.url)
