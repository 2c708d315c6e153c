"""Who sells, and on what terms, for emails and papers."""

from language.say import Language
from store.settings.model import LinkKind, Seller


def seller_lines(shop_name: str, seller: Seller, say: Language) -> list[str]:
    tax_id = [say("Tax ID: {tax_id}", tax_id=seller.tax_id)] if seller.tax_id else []
    return [seller.name or shop_name, *seller.address.strip().splitlines(), *tax_id]


def policy_names(say: Language) -> dict[LinkKind, str]:
    return {
        "faq": say("FAQ"),
        "privacy_policy": say("Privacy policy"),
        "terms_of_service": say("Terms of service"),
        "refund_policy": say("Refund policy"),
        "shipping_policy": say("Shipping policy"),
    }
