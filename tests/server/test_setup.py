import asyncio
import re
from pathlib import Path

import pytest

from server.cli.doctor import doctor
from server.cli.init import init
from server.settings import Settings
from store import open_shop
from store.errors import SetupError
from store.opening import is_demo
from tests.support.servers import INSTALLED, shopkeeper
from tests.support.shops import write_catalog


def test_init_import_and_doctor_lead_a_merchant_to_their_own_shop():
    assert shopkeeper("init", command=INSTALLED).returncode == 0
    before = shopkeeper("doctor")
    shopkeeper("import", write_catalog("export.csv")).check_returncode()
    after = shopkeeper("doctor")

    assert (before.returncode, "shopkeeper import FILE" in before.stdout) == (1, True)
    assert (after.returncode, "set shipping and tax" in after.stdout) == (0, True)
    assert "already here" in shopkeeper("init").stderr


def test_every_commented_line_in_the_template_is_a_working_setting(monkeypatch):
    init()
    file = Path("shop.toml")
    file.write_text(re.sub(r"(?m)^# (?=\[|\]|  \{|\w+ = )", "", file.read_text()))
    monkeypatch.setenv("SHOPKEEPER_PAYMENT__SECRET_KEY", "sk_test_dummy")

    settings = Settings.load()

    assert settings.shipping[0].rates[1].per_kg == 2
    assert (settings.payment.provider, settings.approval.over) == ("stripe", 500)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('curency = "EUR"', "curency: no such setting. Did you mean currency?"),
        ("[approval]\novr = 5", "approval.ovr: no such setting"),
        ('currency = "EURO"', 'currency: "EURO" is not an ISO 4217 code'),
        ('public_url = "http://shop.example"', "public_url: It must start with https://"),
        ('[[shipping]]\nto = ["US-XX"]\nrates = []', 'shipping.0.to.0: "US-XX" is not a country'),
        ('[[discounts]]\ntitle = "A"\npercent = 5\namount = 5', "discounts.0: Give exactly one of"),
        (
            'currency = "JPY"\n[approval]\nover = 5.50',
            "approval.over: 5.5 has more decimals than JPY",
        ),
        ('[payment]\nprovider = "stripe"', "Stripe needs payment.secret_key"),
        ('database_url = "mysql://x"', "database_url must be sqlite"),
        ('[approval]\nname = "A"', "approval.name: no such setting here. Move it above"),
        ('[shipping]\nto = ["US"]', "write [[shipping]]"),
        ("name = My shop", "not valid TOML: Invalid value (at line 1"),
    ],
)
def test_a_mistaken_setting_is_an_error_that_names_it(text, cause):
    Path("shop.toml").write_text(text)

    with pytest.raises(SetupError, match=re.escape(cause)):
        open_shop(Settings.load())


def test_variables_override_the_env_file_which_overrides_shop_toml(monkeypatch):
    Path("shop.toml").write_text(
        '\ufeffname = "File"\r\ncurrency = "GBP"\r\n[approval]\r\nover = 1\r\nquantity_over = 9'
    )
    Path(".env").write_text("SHOPKEEPER_NAME=Dotenv\nSHOPKEEPER_APPROVAL__OVER=500.00\n")
    monkeypatch.setenv("SHOPKEEPER_NAME", "Variable")

    settings = Settings.load()

    assert (settings.name, settings.currency) == ("Variable", "GBP")
    assert (settings.approval.over, settings.approval.quantity_over) == (500, 9)
    monkeypatch.setenv("SHOPKEEPER_MODLE", "offline")
    with pytest.raises(SetupError, match=r"SHOPKEEPER_MODLE: no such setting\. Did you mean model"):
        Settings.load()


def test_a_dry_run_or_a_failed_import_leaves_the_demo_in_place():
    Path("bad.csv").write_text("nothing,useful\n1,2\n")

    assert shopkeeper("import", "--dry-run", write_catalog("export.csv")).returncode == 0
    failed = shopkeeper("import", "bad.csv")

    assert (failed.returncode, "Traceback" in failed.stderr) == (1, False)
    assert is_demo(Settings.load())


async def test_doctor_says_how_to_fix_a_wrong_key_or_rate(
    stripe, open_a_shop, shop_database_url, capsys
):

    await open_a_shop()
    payment = "".join(
        f'{k} = "{v}"\n' for k, v in (stripe.settings | {"secret_key": "sk_test_wrong"}).items()
    )
    text = f'database_url = "{shop_database_url}"\nshipping = []\n[payment]\n{payment}'
    text += '[tax]\nrates = [{place = "DE", percent = 0.19, product_class = "reducd"}]'
    text += '\n[[discounts]]\ntitle = "Sale"\npercent = 5\nproducts = ["apron", "pott"]'
    text += '\ncategories = ["Teas"]\ntags = ["Restricted", "old"]'
    await asyncio.to_thread(Path("shop.toml").write_text, text)

    assert not await asyncio.to_thread(doctor)
    printed = capsys.readouterr().out
    assert "FIX  Payments: Stripe: AuthenticationError 401. Check payment.secret_key" in printed
    assert 'write percent = 19. No product has the tax class "reducd".' in printed
    unmatched = re.findall(r'"Sale" names the (\w+) "(\w+)"', printed)
    assert unmatched == [("product", "pott"), ("category", "teas"), ("tag", "old")]
