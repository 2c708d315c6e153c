"""`shopkeeper init`."""

from pathlib import Path

from store.errors import SetupError
from store.settings.loading import SETTINGS_FILE


def init() -> None:
    template = Path(__file__).with_name("shop.template.toml").read_text("utf-8")
    try:
        with SETTINGS_FILE.open("x", encoding="utf-8") as file:
            file.write(template)
    except FileExistsError:
        raise SetupError(f"{SETTINGS_FILE} is already here, and was left as it is.") from None
    print(f"Wrote {SETTINGS_FILE}. Set your shop's name and currency in it, then run:")
    print("  shopkeeper import your-export.csv\n  shopkeeper serve")
