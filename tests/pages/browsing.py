"""What people do on the pages, in a browser or over plain HTTP."""

from axe_playwright_python.async_playwright import Axe
from selectolax.lexbor import LexborHTMLParser

from store.staff import accounts
from tests.support.shoppers import MIRA

PASSWORD = "correct horse battery"
MARKUP = '<img src=x onerror="document.title=1"><b id=planted>'


def button(page, name):
    return page.get_by_role("button", name=name)


async def says(page, text):
    await page.get_by_label("Message", exact=True).fill(text)
    await page.keyboard.press("Enter")


async def fills_in_details(page, **changes):
    for name, value in (MIRA | changes).items():
        field, is_a_list = page.locator(f"#{name}"), name in ("address_region", "address_country")
        await (field.select_option(value) if is_a_list else field.fill(value))
    await button(page, "Save details").click()


async def ready_to_pay(page, store):
    await page.goto(store.url)
    await button(page, "Add Oat Cookies").click()
    await button(page, "Check out").click()
    await fills_in_details(page)
    await button(page, "Pay $").wait_for()


async def tabs_to(page, name):
    """Press Tab until the control with this label has the focus."""
    label = "(e => e.ariaLabel || e.labels?.[0]?.innerText || e.innerText)(document.activeElement)"
    for _ in range(120):
        if (await page.evaluate(label) or "").startswith(name):
            return
        await page.keyboard.press("Tab")
    raise AssertionError(f"The keyboard never reached {name}.")


async def accessibility_faults(page):
    """Serious axe-core findings and sideways scrolling: wide and light, then narrow and dark."""
    faults, size = [], page.viewport_size
    for width, scheme in ((1280, "light"), (375, "dark")):
        await page.set_viewport_size({"width": width, "height": 720})
        await page.emulate_media(color_scheme=scheme)
        found = (await Axe().run(page)).response["violations"]
        faults += [
            (page.url, scheme, rule["id"], rule["nodes"][0]["html"])
            for rule in found
            if rule["impact"] in ("serious", "critical")
        ]
        if await page.evaluate("document.documentElement.scrollWidth") > width:
            faults.append((page.url, width, "scrolls sideways"))
    await page.set_viewport_size(size)
    return faults


async def hires(store, name="sam"):
    hashed = accounts.hash_password(PASSWORD)
    await store.shop.db.write(accounts.add, name, hashed, "test", store.clock())


async def signs_in(store, name="sam", password=PASSWORD, **options):
    form = {"name": name, "password": password}
    return await store.http.post("/staff/sign-in", data=form, **options)


def start_up_link(store):
    return f"{store.url}/staff/sign-in/{store.shop.staff.sessions.new_link()}"


def text_of(response, selector="main"):
    found = LexborHTMLParser(response.text).css(selector)
    return " ".join(" ".join(node.text(separator=" ") for node in found).split())


def form_in(response, having):
    """The hidden fields of the first form that holds this selector."""
    form = LexborHTMLParser(response.text).css_first(f"form:has({having})")
    fields = (node.attributes for node in form.css("input[type=hidden]"))
    return {field["name"]: field["value"] or "" for field in fields}


async def submits(store, path, having, **typed):
    """Load a page, and send one of its forms."""
    form = form_in(await store.http.get(path), having)
    return await store.http.post(path, data=form | typed, follow_redirects=True)
