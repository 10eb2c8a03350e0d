"""What the programs are made of."""

from harness import BUILD, run

IN_EVERY_PROGRAM = {"main", "built_parts"}


def symbols(*files):
    """The global ones that the files define, without those that a sanitizer adds."""
    lines = run("nm", "--defined-only", "--extern-only", *files).stdout.splitlines()
    names = {fields[2] for fields in map(str.split, lines) if len(fields) == 3}
    return {name for name in names if not name.startswith("_")}


def test_the_server_has_none_of_the_operators_blocking_code():
    admin = symbols(BUILD / "src/store/admin/libstore_admin.a")
    feedctl = symbols(*BUILD.glob("tools/feedctl/**/*.o")) - IN_EVERY_PROGRAM
    feedd = symbols(BUILD / "src/app/feedd")
    assert "store_wait" in admin and "take_admin_lock" in feedctl and "tuning_study" in feedd
    assert feedd & (admin | feedctl) == set()
