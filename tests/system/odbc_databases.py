"""The same databases through Debian's ODBC drivers. The oracle stays their own client."""

from databases import MySQL, PostgreSQL, SQLite


class OverOdbc:
    driver = ""

    @property
    def url(self):
        place = f"Server=127.0.0.1;Port={self.port};Database={self.name}"
        return f"odbc:Driver={self.driver};{place};UID={self.user};PWD={self.password}"

    def create(self, name):
        """Under a name of its own, since a native engine has its samples on the same server."""
        return super().create(f"odbc_{name}")


class OdbcPostgreSQL(OverOdbc, PostgreSQL):
    driver = "PostgreSQL Unicode"


class OdbcMariaDB(OverOdbc, MySQL):
    driver = "MariaDB Unicode"


class OdbcSQLite(SQLite):
    def __init__(self, path):
        super().__init__(path)
        self.url = f"odbc:Driver=SQLite3;Database={path}"

    def create(self, name):
        return OdbcSQLite(super().create(f"odbc_{name}").path)


ODBC_ENGINES = {"odbc-postgresql": OdbcPostgreSQL, "odbc-mariadb": OdbcMariaDB, "odbc-sqlite": OdbcSQLite}

NOT_OVER_ODBC = {
    "odbc-postgresql-cte-union-comment-tail": "to ODBC, jsonb's ? is a parameter",
    "test_sampling_and_a_users_volatile_function_are_one_slice[odbc-": "its operator has a ?",
    "test_each_dialects_strings_and_comments[odbc-sqlite": "the driver takes a ; in [a name] for an end",
    "test_an_interrupted_read_gives_no_verdict[odbc-": "it waits for the native driver's COPY",
    "mean_the_same[odbc-": "ODBC does not say from which table a query's column comes",
    "told_all_but_the_password[odbc-": "no part of a connection string is passed on",
    "odbc-sqlite-full-text-rank": "no virtual table is taken to be in the snapshot",
}
