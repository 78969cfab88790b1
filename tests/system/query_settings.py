"""The server's settings under which a batch of generated queries runs."""

import contextlib
import datetime
import re
from dataclasses import dataclass
from zoneinfo import ZoneInfo

from results import Result

BERLIN = "Generated/Berlin"
MYSQL_ZONES = {
    "+05:30": datetime.timezone(datetime.timedelta(hours=5.5)),
    "-08:00": datetime.timezone(datetime.timedelta(hours=-8)),
    BERLIN: ZoneInfo("Europe/Berlin"),
}
POSTGRESQL_ZONES = ["Asia/Kathmandu", "America/Los_Angeles", "Europe/Berlin"]
SQL_MODES = [
    "ANSI_QUOTES",
    "NO_BACKSLASH_ESCAPES",
    "PIPES_AS_CONCAT",
    "PAD_CHAR_TO_FULL_LENGTH",
    "HIGH_NOT_PRECEDENCE",
    "IGNORE_SPACE",
    "NO_UNSIGNED_SUBTRACTION",
    "REAL_AS_FLOAT",
    "TRADITIONAL",
]
WITH_OFFSET = re.compile(r"(\d{4}-\d\d-\d\d \d\d:\d\d:\d\d)(\.\d+)?([-+]\d\d(?::\d\d)?)")

# A new server knows no zone by name. This one has Berlin's clock changes of 2024.
ZONE_ID = 990_001
ZONE_ROWS = {
    "time_zone": f"({ZONE_ID}, 'N')",
    "time_zone_name": f"('{BERLIN}', {ZONE_ID})",
    "time_zone_transition_type": f"({ZONE_ID}, 0, 3600, 0, 'CET'), ({ZONE_ID}, 1, 7200, 1, 'CEST')",
    "time_zone_transition": f"({ZONE_ID}, 1711846800, 1), ({ZONE_ID}, 1729990800, 0)",
}


@dataclass
class Setting:
    engine: str
    family: str
    zone: str | None = None
    modes: tuple = ()  # of sql_mode; on PostgreSQL, settings that are switched off

    @classmethod
    def choose(cls, rng, db):
        zones, modes = [], []
        if db.family == "postgresql":
            zones, modes = POSTGRESQL_ZONES, ["standard_conforming_strings", "enable_hashagg", "array_nulls"]
        elif db.family == "mysql":
            zones, modes = (
                list(MYSQL_ZONES),
                SQL_MODES + ["EMPTY_STRING_IS_NULL"] * 2 * ("maria" in db.engine),
            )
        chosen = rng.sample(modes, min(len(modes), rng.choice([0, 1, 2, 3])))
        return cls(db.engine, db.family, rng.choice([None, *zones]), tuple(sorted(set(chosen))))

    def __str__(self):
        return f"the zone {self.zone or 'UTC'} and the modes {list(self.modes)}"

    @property
    def has_backslash_escapes(self):
        if self.family == "mysql":
            return "NO_BACKSLASH_ESCAPES" not in self.modes
        return "standard_conforming_strings" in self.modes

    def applied(self, db):
        """Changes what new sessions start with, and gives a client that leaves it so."""
        if self.family == "sqlite":
            return contextlib.nullcontext(db)
        return self.on_mysql(db) if self.family == "mysql" else self.on_postgresql(db)

    @contextlib.contextmanager
    def on_postgresql(self, db):
        changes = [f"timezone = '{self.zone or 'UTC'}'", *(f"{mode} = off" for mode in self.modes)]
        db.execute(*(f"ALTER DATABASE {db.name} SET {change}" for change in changes))
        try:
            yield db
        finally:
            db.execute(f"ALTER DATABASE {db.name} RESET ALL")

    @contextlib.contextmanager
    def on_mysql(self, db):
        zone, mode = db.query("SELECT @@global.time_zone AS zone, @@global.sql_mode AS modes").rows[0]
        tables = ZONE_ROWS if self.zone == BERLIN else {}
        try:
            db.execute(
                *(f"REPLACE INTO mysql.{table} VALUES {rows}" for table, rows in tables.items()),
                f"SET GLOBAL time_zone = '{self.zone or zone}'",
                f"SET GLOBAL sql_mode = '{','.join(self.modes) or mode}'",
            )
            yield db.but(zone="@@global.time_zone")
        finally:
            db.execute(
                f"SET GLOBAL time_zone = '{zone}', GLOBAL sql_mode = '{mode}'",
                *(f"DELETE FROM mysql.{table} WHERE Time_zone_id = {ZONE_ID}" for table in tables),
            )

    def as_the_client_shows(self, result):
        """MySQL's client shows a TIMESTAMP on the server's clock, with no offset."""
        if self.family != "mysql" or self.zone is None:
            return result

        def on_the_clock(cell):
            match = cell and WITH_OFFSET.fullmatch(cell)
            if not match:
                return cell
            instant = datetime.datetime.fromisoformat(match[1] + match[3])
            return f"{instant.astimezone(MYSQL_ZONES[self.zone]):%F %T}{match[2] or ''}"

        return Result(result.header, [tuple(map(on_the_clock, row)) for row in result.rows])
