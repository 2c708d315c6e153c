import json

import pytest

from server.cli.importing import run_import
from store.catalog.repository import catalog_currency
from store.errors import Conflict

HEADER = "sku,name,price\n"
FIRST = HEADER + "A,Apron,10\nB,Bowl,20\nC,Cup,30\nD,Dish,40\n"
SECOND = HEADER + "A,Apron,10\nB,Bowl,25\nC,Tea cup,30\nE,Egg timer,50\n"


def test_importing_again_updates_adds_and_retires(merchant):
    merchant.imports(FIRST)
    report = merchant.imports(SECOND)
    assert (report.added, report.changed, report.repriced, report.retired) == (1, 2, 1, 1)
    assert merchant.prices() == {"A": 1000, "B": 2500, "C": 3000, "E": 5000}
    assert merchant.variant("D") is None

    merchant.imports(FIRST)
    merchant.imports(FIRST)
    assert (merchant.finds("dish"), merchant.finds("timer")) == (["Dish"], [])


def test_a_dry_run_reports_the_same_changes_and_makes_none(merchant):
    merchant.imports(FIRST, dry_run=True)
    assert merchant.does(catalog_currency) is None
    merchant.imports(FIRST)
    rehearsal = merchant.imports(SECOND, dry_run=True)
    assert merchant.variant("B").price == 2000
    rehearsal.dry_run = False
    assert rehearsal == merchant.imports(SECOND)
    assert (rehearsal.added_examples, rehearsal.retired_examples) == (["E"], ["D"])


def test_retiring_most_of_the_catalog_needs_consent(merchant):
    merchant.imports(FIRST)
    with pytest.raises(Conflict, match="retire 3 of the 4"):
        merchant.imports(HEADER + "A,Apron,1\n")
    assert merchant.variant("A").price == 1000
    merchant.imports(HEADER + "A,Apron,1\n", may_retire=lambda *asked: asked == (3, 4))
    assert merchant.prices() == {"A": 100}


def test_an_interrupted_import_shows_nothing_and_blocks_nothing(merchant):
    merchant.imports(FIRST)
    before = merchant.prices()

    def interrupt(step, done):
        if step == "Storing":
            assert merchant.prices() == before
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        merchant.imports(SECOND, progress=interrupt)
    assert merchant.prices() == before
    assert merchant.imports(SECOND).added == 1


def test_of_two_overlapping_imports_the_later_one_applies(merchant):
    def start_another(step, done):
        if step == "Storing":
            merchant.imports(SECOND)

    with pytest.raises(Conflict, match="Another import"):
        merchant.imports(FIRST, progress=start_another)
    assert set(merchant.prices()) == {"A", "B", "C", "E"}


def test_a_repeated_sku_never_moves_an_id_to_another_variant(merchant):
    def ids():
        return {variant.title: variant.id for variant in merchant.on_sale().values()}

    merchant.imports(HEADER + "A,Apron,10\n")
    merchant.imports(HEADER + "A,Anvil,99\nA,Apron,10\n")
    both = ids()
    assert both["Apron"] == "A" != both["Anvil"]
    merchant.imports(HEADER + "A,Apron,10\nA,Anvil,99\n")
    assert ids() == both
    merchant.imports(HEADER + "A,Anvil,99\n")
    assert ids() == {"Anvil": both["Anvil"]}


def test_a_renamed_product_keeps_its_id(reader):
    reader.imports(HEADER + "A,Apron,10\n")
    reader.imports(HEADER + "A,Linen apron,10\n")
    assert reader.variant("A").title == "Linen apron"


def test_a_repeated_row_is_reported_and_similar_options_stay_apart(reader):
    report = reader.imports("name,size,price\nCell,A,1\nCell,A+,2\nCell,a,3\n")
    assert sorted(reader.prices().values()) == [100, 200]
    assert [(s.row, s.reason) for s in report.skipped] == [(4, "It repeats the item in row 2.")]


def test_the_command_prints_changes_and_reasons(reader, capsys):
    reader.imports(FIRST)
    reader.file.write_text(SECOND + "F,Fork,[free]\n")
    run_import(reader.settings, reader.file, dry_run=True)
    printed = capsys.readouterr().out
    assert "Would import 4 products with 4 variants in USD" in printed
    assert "B $20.00 to $25.00" in printed
    assert 'Skipped row 6: The price "[free]"' in printed

    run_import(reader.settings, reader.file, as_json=True)
    result = json.loads(capsys.readouterr().out)
    assert (result["products"], result["variants"], result["skipped"][0]["row"]) == (4, 4, 6)


def test_the_unattended_command_retires_most_only_with_yes(reader):
    reader.imports(FIRST)
    reader.file.write_text(HEADER + "A,Apron,10\n")
    with pytest.raises(Conflict, match="--yes"):
        run_import(reader.settings, reader.file)
    run_import(reader.settings, reader.file, yes=True)
    assert list(reader.prices()) == ["A"]
