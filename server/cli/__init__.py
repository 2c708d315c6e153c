"""The `shopkeeper` command. Each command imports its own code, so that `--help` is instant."""

import sys
from pathlib import Path
from typing import Annotated, Literal

import typer

from constants import DEFAULT_PORT
from server.cli import staff
from store.errors import ShopError

app = typer.Typer(
    help="A shopping agent that a merchant hosts.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
key_commands = typer.Typer(help="Manage the keys that sign order webhooks.", no_args_is_help=True)
app.add_typer(staff.commands)
app.add_typer(key_commands, name="keys")


def main() -> None:
    try:
        app()
    except ShopError as error:
        from language.errors import describe

        sys.exit(f"Error: {describe(error)}")


@app.command()
def serve(
    host: Annotated[str, typer.Option(help="The address to listen on.")] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=0, max=65535, envvar="PORT")] = DEFAULT_PORT,
    workers: Annotated[int, typer.Option(min=1, help="Processes to run.")] = 1,
    catalog: Annotated[Path | None, typer.Option(help="Import this file first.")] = None,
) -> None:
    """Serve your shop, or the demo until you have one."""
    from server.cli.serve import serve

    serve(host, port, workers, catalog)


@app.command()
def connect(
    url: Annotated[str, typer.Argument(help="Your shop's home page.")],
    pay: Annotated[
        Literal["there", "here"] | None,
        typer.Option(help="At your shop's own checkout (the default), or here through Stripe."),
    ] = None,
    new_keys: Annotated[bool, typer.Option("--new-keys", help="Replace the saved keys.")] = False,
    host: Annotated[
        str, typer.Option(help="Where public_url leads, to receive keys.")
    ] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=1, max=65535, envvar="PORT")] = DEFAULT_PORT,
) -> None:
    """Sell from the shop that you already run."""
    from server.cli.connect import connect

    connect(url, pay, new_keys, host, port)


@app.command("import")
def import_(
    file: Annotated[Path, typer.Argument(help="A product export, feed or spreadsheet.")],
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Only show what would change.")
    ] = False,
    update: Annotated[
        bool, typer.Option("--update", help="Change only the rows given, and retire nothing else.")
    ] = False,
    recount: Annotated[
        bool, typer.Option("--recount", help="The stock figures already include sales made here.")
    ] = False,
    as_json: Annotated[bool, typer.Option("--json", help="Print the report as JSON.")] = False,
    encoding: Annotated[str, typer.Option(help="Such as cp1252 or utf-16.")] = "utf-8-sig",
    yes: Annotated[bool, typer.Option("--yes", help="Allow retiring most of the catalog.")] = False,
) -> None:
    """Import or update your catalog."""
    from server.cli.importing import run_import
    from server.settings import Settings

    run_import(
        Settings.load(),
        file,
        encoding=encoding,
        dry_run=dry_run,
        update=update,
        recount=recount,
        as_json=as_json,
        yes=yes,
    )


@app.command()
def chat(
    url: Annotated[
        str, typer.Argument(help="A running shop.")
    ] = f"http://127.0.0.1:{DEFAULT_PORT}",
    api_key: Annotated[str | None, typer.Option(help="For a shop that turns guests away.")] = None,
) -> None:
    """Shop from the terminal, over A2A."""
    from server.cli.chat import chat

    chat(url, api_key)


@app.command()
def init() -> None:
    """Write a commented shop.toml in this folder."""
    from server.cli.init import init

    init()


@app.command()
def doctor(
    platform: Annotated[
        Literal["google"] | None, typer.Option("--for", help="Also check what it requires.")
    ] = None,
) -> None:
    """Check the settings and every service that the shop depends on."""
    from server.cli.doctor import doctor

    raise typer.Exit(0 if doctor(for_google=platform == "google") else 1)


@app.command()
def backup(file: Annotated[Path, typer.Argument(help="The copy to create.")]) -> None:
    """Copy the SQLite database safely, even while the shop is selling."""
    from server.settings import Settings
    from store.maintenance import back_up

    back_up(Settings.load(), file)
    print(f"Saved {file}.")


@key_commands.command("list")
def list_keys() -> None:
    """Show the keys in the shop's profile."""
    from server.cli.signing_keys import show

    show()


@key_commands.command()
def rotate(
    revoke: Annotated[
        bool, typer.Option("--revoke", help="Withdraw the old keys at once, as after a leak.")
    ] = False,
) -> None:
    """Make a new key. The old one stays published for seven days."""
    from server.cli.signing_keys import rotate

    rotate(revoke)


@app.command("eval")
def evaluate(
    model: Annotated[
        list[str] | None, typer.Option(help="Repeat it to compare. Your own by default.")
    ] = None,
    runs: Annotated[int, typer.Option(min=1, help="Times to play each scenario.")] = 1,
    judge: Annotated[
        list[str] | None, typer.Option(help="A model that votes on wording. Repeat it for a panel.")
    ] = None,
    scenarios: Annotated[
        list[Path] | None,
        typer.Option(exists=True, file_okay=False, help="A folder of your own scenarios to add."),
    ] = None,
    topic: Annotated[
        list[str] | None, typer.Option(help="Play only this file's scenarios, such as variants.")
    ] = None,
    own_catalog: Annotated[
        bool,
        typer.Option("--own-catalog", help="Play only your scenarios, on a copy of your catalog."),
    ] = False,
    parallel: Annotated[int, typer.Option(min=1, max=32, help="Scenarios to play at once.")] = 1,
    as_json: Annotated[bool, typer.Option("--json", help="Print the report as JSON.")] = False,
) -> None:
    """Score models on shopping scenarios, in a throwaway shop."""
    from server.evaluation.command import run_evaluation

    run_evaluation(
        model or [], runs, judge or [], scenarios or [], topic or [], as_json, parallel, own_catalog
    )
