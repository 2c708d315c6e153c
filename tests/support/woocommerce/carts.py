"""The stand-in's Store API cart, with WooCommerce's silent answers."""

from tests.support.woocommerce.pricing import HOME, price_lines, shipping_rates
from tests.support.woocommerce.records import WooError

_EUROS = {"currency_code": "EUR", "currency_minor_unit": 2}


def amounts(**cents):
    return {name: str(amount) for name, amount in cents.items()} | _EUROS


class Cart:
    def __init__(self, records):
        self.records, self.items, self.codes = records, {}, []
        self.country, self.rate_id = HOME, None

    def add_item(self, body):
        records, number = self.records, body["id"]
        if records.products.get(number, {}).get("status") != "publish":
            message = f"Product with ID &quot;{number}&quot; was not found and cannot be added."
            raise WooError(400, "woocommerce_rest_cart_invalid_product", message)
        product = records.product(number)
        chosen = {entry["attribute"]: entry["value"] for entry in body.get("variation", ())}
        fixed = {attribute["name"] for attribute in product["attributes"]}
        for attribute in records.products.get(product["parent_id"], {}).get("attributes", ()):
            allowed = (
                records.attributes.get(attribute["id"], {}).get("terms") or attribute["options"]
            )
            if attribute["name"] not in fixed and chosen.get(attribute["slug"]) not in allowed:
                raise WooError(400, "woocommerce_rest_missing_variation_data", "Missing data.")
        quantity = 1 if product["sold_individually"] else body["quantity"]
        holder = records.stock_holder(records.products[number])
        drawn = sum(
            n for i, n in self.items.values() if records.stock_holder(records.products[i]) is holder
        )
        if product["stock_status"] == "outofstock":
            message = f"You cannot add &quot;{holder['name']}&quot; because it is out of stock."
            raise WooError(400, "woocommerce_rest_product_out_of_stock", message)
        left = None if product["backorders_allowed"] else product["stock_quantity"]
        if left is not None and drawn + quantity > left:
            message = (
                f"You cannot add that amount of &quot;{holder['name']}&quot; to the cart because"
                f" there is not enough stock ({left} remaining)."
            )
            raise WooError(400, "woocommerce_rest_product_partially_out_of_stock", message)
        self.items[f"{number}{chosen}"] = number, quantity

    def update_customer(self, body):
        address = body.get("shipping_address", {})
        if address.get("country") == "DE" and address["state"] not in ("", "DE-BE", "DE-BY"):
            details = {"shipping_address": {"code": "invalid_state"}}
            raise WooError(400, "rest_invalid_param", "Invalid parameter(s).", details=details)
        self.country = address.get("country", self.country)

    def apply_coupon(self, body):
        coupon = self.records.usable_coupon(body["code"])
        self.codes = [*([] if coupon.get("individual_use") else self.codes), coupon["code"]]

    def select_shipping_rate(self, body):
        self.rate_id = body["rate_id"]

    def shown(self):
        goods = [(self.records.product(number), count) for number, count in self.items.values()]
        ships = any(not product["virtual"] for product, _ in goods)
        rates = shipping_rates(self.country) if ships else []
        chosen = next((rate for rate in rates if rate[0] == self.rate_id), rates and rates[0])
        postage, postage_tax = chosen[2:] if chosen else (0, 0)
        coupons = [self.records.coupons[code] for code in self.codes]
        lines, taken = price_lines(goods, self.country, coupons)
        tax = sum(line.total_tax for line in lines) + postage_tax
        offered = [
            {"rate_id": name, "name": title, "description": "", "delivery_time": ""}
            | {"method_id": name.partition(":")[0]}
            | {"selected": name == chosen[0], **amounts(price=price, taxes=taxes)}
            for name, title, price, taxes in rates
        ]
        return {
            "items": [
                {"key": key, "id": number, "quantity": quantity}
                | {"totals": amounts(**{f"line_{name}": n for name, n in vars(line).items()})}
                for (key, (number, quantity)), line in zip(self.items.items(), lines, strict=True)
            ],
            "coupons": [
                {"code": code, "totals": amounts(total_discount=off, total_discount_tax=0)}
                for code, off in taken.items()
            ],
            "fees": [],
            "errors": [],
            "needs_shipping": ships,
            "shipping_rates": [{"shipping_rates": offered}] if ships else [],
            "totals": amounts(
                total_tax=tax, total_price=sum(line.total for line in lines) + postage + tax
            ),
        }
