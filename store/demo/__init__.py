"""The demo shop: invented groceries, with rates that a real shop may borrow for a trial."""

from pathlib import Path

from store.settings.rates import Rates

FOLDER = Path(__file__).parent
NAME = "Corner Pantry"


def rates(currency: str) -> Rates:
    """The amounts are whole numbers, so they can be expressed in any currency."""

    def rate(name: str, price: int, days: str, **more: int) -> dict[str, object]:
        described = {"title": name.title(), "description": f"{days} working days"}
        return {"id": name, "price": price, **described, **more}

    domestic = [rate("standard", 5, "3 to 5", free_over=50), rate("express", 15, "1 to 2")]
    return Rates.model_validate(
        {
            "currency": currency,
            "shipping": [
                {"to": ["US"], "rates": domestic},
                {"to": ["CA"], "rates": [rate("standard", 12, "5 to 8")]},
            ],
            "tax": {"home": "US", "rates": [{"place": "US", "percent": 8}]},
            "discounts": [{"title": "Welcome discount", "code": "WELCOME10", "percent": 10}],
        }
    )
