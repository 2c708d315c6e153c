"""Commands for staff. Each imports its code when it runs."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

commands = typer.Typer()
orders = typer.Typer(help="List and export orders, and clear test ones.")
approvals = typer.Typer(help="List and decide the orders that wait for a person.")
staff = typer.Typer(help="Manage the accounts that sign in at /staff.")
customers = typer.Typer(help="Export or erase all that the shop holds on a person.")
commands.add_typer(customers, name="customers", no_args_is_help=True)
for name, group in (("orders", orders), ("approvals", approvals), ("staff", staff)):
    commands.add_typer(group, name=name, invoke_without_command=True)


class Status(StrEnum):
    """A copy of the store's, whose import would slow `--help`."""

    PLACED = "placed"
    READY_FOR_PICKUP = "ready_for_pickup"
    PARTLY_SHIPPED = "partly_shipped"
    SHIPPED = "shipped"
    DELIVERED = "delivered"
    UNPAID = "unpaid"
    REFUNDED = "refunded"
    CANCELED = "canceled"


Search = Annotated[str, typer.Option(help="A reference, or part of a name or an email address.")]
Only = Annotated[Status | None, typer.Option(help="Only orders with this status.")]
Limit = Annotated[int, typer.Option(min=1, max=10_000)]
Reference = Annotated[str, typer.Argument(help="As `shopkeeper approvals` lists it.")]
StaffNote = Annotated[str, typer.Option(help="For the audit trail. The shopper does not see it.")]
Name = Annotated[str, typer.Argument(callback=lambda name: name.lower())]
Password = Annotated[
    bool, typer.Option("--password-stdin", help="Read the password from standard input.")
]


@orders.callback()
def orders_alone(context: typer.Context) -> None:
    if not context.invoked_subcommand:
        list_orders()


@orders.command("list")
def list_orders(search: Search = "", status: Only = None, limit: Limit = 30) -> None:
    """Show the newest orders. This is the default."""
    from server.cli.staff.orders import list_orders

    list_orders(search, status or "", limit)


@orders.command()
def export(
    file: Annotated[Path | None, typer.Argument(help="A new file; else standard output.")] = None,
    search: Search = "",
    status: Only = None,
) -> None:
    """Write orders as CSV."""
    from server.cli.staff.orders import export

    export(file, search, status or "")


@orders.command()
def clear_tests(
    yes: Annotated[bool, typer.Option("--yes", help="Do not ask first.")] = False,
) -> None:
    """Delete every test order and put its stock back."""
    from server.cli.staff.orders import clear_tests

    if yes or typer.confirm("Delete every test order?", abort=True):
        clear_tests()


@approvals.callback()
def approvals_alone(context: typer.Context) -> None:
    if not context.invoked_subcommand:
        list_approvals()


@approvals.command("list")
def list_approvals(limit: Limit = 200) -> None:
    """Show the orders that wait, oldest first. This is the default."""
    from server.cli.staff.approvals import list_approvals

    list_approvals(limit)


@approvals.command()
def approve(reference: Reference, reason: StaffNote = "") -> None:
    """Place the order and take the payment."""
    from server.cli.staff.approvals import decide

    decide(reference, "approved", reason)


@approvals.command()
def reject(reference: Reference, reason: StaffNote = "") -> None:
    """Release the payment and close the checkout."""
    from server.cli.staff.approvals import decide

    decide(reference, "rejected", reason)


@approvals.command()
def request_changes(
    reference: Reference, note: Annotated[str, typer.Argument(help="What the shopper is told.")]
) -> None:
    """Release the payment and reopen the checkout with your note."""
    from server.cli.staff.approvals import decide

    decide(reference, "changes_requested", note)


@customers.command("export")
def export_customer(email: str) -> None:
    """Write their orders, checkouts and conversations to standard output, as JSON."""
    from server.cli.staff.customers import export

    export(email)


@customers.command()
def erase(
    email: str, yes: Annotated[bool, typer.Option("--yes", help="Do not ask first.")] = False
) -> None:
    """Remove them from every record, and keep the amounts."""
    from server.cli.staff.customers import erase

    erase(email, ask=not yes)


@staff.callback()
def staff_alone(context: typer.Context) -> None:
    if not context.invoked_subcommand:
        list_accounts()


@staff.command("list")
def list_accounts() -> None:
    """Show the accounts. This is the default."""
    from server.cli.staff.accounts import list_accounts

    list_accounts()


@staff.command()
def add(name: Name, from_stdin: Password = False) -> None:
    """Create an account."""
    from server.cli.staff.accounts import add

    add(name, from_stdin)


@staff.command()
def password(name: Name, from_stdin: Password = False) -> None:
    """Set an account's password, which signs it out everywhere."""
    from server.cli.staff.accounts import set_password

    set_password(name, from_stdin)


@staff.command()
def remove(name: Name) -> None:
    """Delete an account, which signs it out everywhere."""
    from server.cli.staff.accounts import remove

    remove(name)
