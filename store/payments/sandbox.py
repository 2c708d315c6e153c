"""A provider for trying the shop out. It moves no money and remembers nothing."""

from store.checkout.model import Cause, Purchase
from store.payments.errors import NotATestToken
from store.payments.provider import Funds, Handler, Outcome, Payment, Taken

HANDLER_ID = "example_payment_provider"
APPROVED_TOKEN = "success_token"
DECLINED_TOKEN = "fail_token"


class Sandbox:
    name = "sandbox"
    is_test = True
    handlers: tuple[Handler, ...] = (
        Handler(
            id=HANDLER_ID,
            name="example.payment.provider",
            version="2026-01-11",
            description=f"Test payments. The tokens {APPROVED_TOKEN} and mock_token_* are"
            f" approved, and {DECLINED_TOKEN} is declined.",
        ),
    )

    def credential(self, payment: Payment) -> str:
        if payment.token.startswith("mock_token_"):
            return APPROVED_TOKEN
        if payment.token in (APPROVED_TOKEN, DECLINED_TOKEN):
            return payment.token
        raise NotATestToken((APPROVED_TOKEN, "mock_token_*", DECLINED_TOKEN))

    async def prepare(self, amount: int, currency: str, label: str, checkout: str, key: str) -> str:
        return f"sandbox_{label}"

    async def taken_for(self, checkout: str) -> list[Taken]:
        return []

    async def authorize(
        self, payment_id: str, credential: str, purchase: Purchase, key: str
    ) -> Outcome:
        if credential == APPROVED_TOKEN:
            return Outcome(Funds.AUTHORIZED)
        return Outcome(Funds.UNPAID, Cause.DECLINED)

    async def look_up(self, payment_id: str) -> Outcome:
        # Asked only about an authorization that was cut short, which left nothing behind.
        return Outcome(Funds.UNPAID)

    async def capture(self, payment_id: str, key: str) -> Outcome:
        return Outcome(Funds.CAPTURED)

    async def void(self, payment_id: str, key: str) -> Outcome:
        return Outcome(Funds.CANCELED)

    async def refund(self, payment_id: str, amount: int, key: str, request: int = 0) -> None:
        return

    async def check(self) -> None:
        return

    async def aclose(self) -> None:
        return
