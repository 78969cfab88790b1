"""What the tests of a target's tables share."""

from contextlib import contextmanager


def sqlite_source(connect, *statements):
    source = connect("sqlite").create("given")
    source.execute(*statements)
    return source


@contextmanager
def global_settings(db, **settings):
    """For MySQL and MariaDB."""
    before = {name: db.value(f"SELECT @@global.{name}") for name in settings}
    db.execute(*(f"SET GLOBAL {name} = {value}" for name, value in settings.items()))
    try:
        yield
    finally:
        db.execute(*(f"SET GLOBAL {name} = {value or 'NULL'}" for name, value in before.items()))


def requiring_keys(db):
    name = "sql_require_primary_key" if db.engine == "mysql" else "innodb_force_primary_key"
    return global_settings(db, **{name: 1})
