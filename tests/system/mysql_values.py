"""Seeded values, as SQL, for every type and character set of MariaDB and MySQL."""

import json
import math
import struct

CHARACTERS = "aZ 0'\"\\\t\n\x1f\x7féß€ЖΩ表ソ한ก丂\U0001f989"


def text(rng, longest=12):
    return "".join(rng.choices(CHARACTERS, k=rng.randint(0, longest)))


def quoted(value):
    return f"CONVERT(X'{value.encode().hex()}' USING utf8mb4)"


def some_bytes(rng, longest):
    return (
        f"X'{bytes(rng.choice([0, 32, rng.randrange(256)]) for _ in range(rng.randint(0, longest))).hex()}'"
    )


def integer(rng):
    return rng.choice([1, -1]) * (rng.getrandbits(rng.randint(0, 64)) | rng.choice([0, 0, 2**63]))


def decimal(rng):
    whole, part = (
        "".join(rng.choices("00123456789", k=rng.randint(1, n)))
        for n in rng.choice([(1, 9), (4, 4), (35, 30)])
    )
    return f"{rng.choice('+-')}{whole}.{part}"


def real(rng):
    number = rng.choice(
        [
            struct.unpack("d", rng.randbytes(8))[0],
            2.0 ** rng.randint(-1074, 1023),
            rng.random() * 10.0 ** rng.randint(-18, 18),
            round(rng.uniform(-1000, 1000), 2),
            rng.choice([0.0, -0.0, 1e15, 1e14, 1e-15, 1e-16, 1234567890123456.8, 5e-324, 1e23, 2.0**-77]),
        ]
    )
    return number if math.isfinite(number) else 1.0


def clock(rng, hours=23):
    hour = rng.choice([0, rng.randint(0, hours)])
    micros = rng.choice([0, 500000, rng.randrange(10**6)])
    return f"{hour}:{rng.choice([0, 59])}:{rng.choice([0, 7, 58])}.{micros:06}"


def day(rng, first, last):
    return f"{rng.randint(first, last):04}-{rng.randint(1, 12)}-{rng.randint(1, 28)}"


def document(rng, depth=0):
    kind = rng.randrange(7 if depth < 3 else 4)
    if kind < 4:
        return [
            text(rng),
            max(integer(rng), -(2**63)),
            real(rng),
            rng.choice([None, True, False, 7, -70000, "x" * 70000]),
        ][kind]
    members = [document(rng, depth + 1) for _ in range(rng.randint(0, 4))]
    return members if kind == 4 else {text(rng, 4): member for member in members}


def sql_in_json(rng):
    values = [
        decimal(rng),
        f"DATE'{day(rng, 1, 9999)}'",
        f"TIME'{rng.choice(['', '-'])}{clock(rng, 837)}'",
        f"TIMESTAMP'{day(rng, 1, 9999)} {clock(rng)}'",
        some_bytes(rng, 130),
        f"CAST({rng.getrandbits(rng.choice([8, 20, 40, 64]))} AS UNSIGNED)",
    ]
    return f"JSON_ARRAY({', '.join(values)})"


def address(rng):
    words = [rng.choice([0, 0, 0, 0xFFFF, rng.getrandbits(16)]) for _ in range(8)]
    return "'" + ":".join(f"{word:x}" for word in rng.choice([words, [0] * 5 + words[5:]])) + "'"


def uuid(rng):
    time = f"{rng.getrandbits(48):012x}{rng.choice('1457')}{rng.getrandbits(12):03x}"
    return f"'{time}{rng.choice('89ab')}{rng.choice([0, rng.getrandbits(60)]):015x}'"


def columns(is_mariadb):
    """Pairs of a type and a maker of values, which the server is to clip to that type."""
    sizes = ["tinyint", "smallint", "mediumint", "int", "bigint"]
    digits = range(7)
    labels = ", ".join(f"'é{n}'" for n in range(300))
    members = ", ".join(f"'m{n}'" for n in range(64))
    groups = [
        ([f"{size} {sign}" for size in sizes for sign in ("", "unsigned", "zerofill")], integer),
        (["int(3) zerofill", "bit(1)", "bit(9)", "bit(64)"], integer),
        (
            [
                f"decimal{size}"
                for size in ("(65,30)", "(9)", "(18,9)", "(5,5)", "(8,3) zerofill", "(4,4) zerofill")
            ],
            decimal,
        ),
        (
            ["double", "float", "double(30,10)", "float(9,3)", "float(20,12)", "double(255,30)"],
            lambda rng: f"{real(rng):.17e}",
        ),
        (["double zerofill", "double(9,0) zerofill"], lambda rng: f"{abs(real(rng)):.17e}"),
        (["year"], lambda rng: rng.choice([0, rng.randint(1901, 2155)])),
        (["date", *(f"datetime({n})" for n in digits)], lambda rng: f"'{day(rng, 1, 9999)} {clock(rng)}'"),
        ([f"timestamp({n}) NULL" for n in digits], lambda rng: f"'{day(rng, 1971, 2037)} {clock(rng)}'"),
        ([f"time({n})" for n in digits], lambda rng: f"'{rng.choice(['', '-'])}{clock(rng, 837)}'"),
        (
            ["char(12)", "char(255)", "varchar(12)", "varchar(300)", "tinytext", "longtext"],
            lambda rng: quoted(text(rng)),
        ),
        (
            ["binary(6)", "varbinary(300)", "blob", "mediumblob", "char(6) CHARSET binary"],
            lambda rng: some_bytes(rng, 6),
        ),
        (
            [f"enum({labels}) CHARSET {name}" for name in ("latin1", "utf8mb4", "ucs2")],
            lambda rng: rng.randint(0, 300),
        ),
        (
            [f"set({members})", "set('é', 'b', 'c') CHARSET utf16", "set('a', 'b') CHARSET binary"],
            lambda rng: rng.getrandbits(63),
        ),
        (["json"], lambda rng: quoted(json.dumps(document(rng)))),
        (["geometry", "point"], lambda rng: f"POINT({rng.random()}, 0)"),
    ]
    if is_mariadb:
        groups += [
            (["uuid"], uuid),
            (["inet6"], address),
            (["inet4"], lambda rng: f"'{rng.randrange(256)}.0.{rng.randrange(256)}.0'"),
            (["year(2)"], lambda rng: rng.randint(1970, 2069)),
            (
                ["text COMPRESSED", "blob COMPRESSED", "varchar(255) COMPRESSED CHARSET latin1"],
                lambda rng: f"REPEAT({quoted(text(rng))}, {rng.choice([1, 90])})",
            ),
        ]
    else:
        groups += [(["json"], sql_in_json), (["vector(2)"], lambda rng: f"TO_VECTOR('[{rng.random()}, 0]')")]
    return [(kind, maker) for kinds, maker in groups for kind in kinds]


def text_columns(charsets):
    return [
        (f"{kind} CHARSET {name}", maker)
        for name in charsets
        for kind, maker in [
            ("char(12)", lambda rng: quoted(text(rng))),
            ("text", lambda rng: f"X'{rng.randbytes(12).hex()}'"),
        ]
        if kind != "text" or not name.startswith(("utf", "ucs"))
    ]


def create(name, kinds):
    listed = ", ".join(f"c{n} {kind}" for n, (kind, _) in enumerate(kinds))
    return f"CREATE TABLE {name} (id int PRIMARY KEY, {listed})"


def changes(rng, name, kinds, count):
    def row():
        return [str(maker(rng)) if rng.random() < 0.9 else "NULL" for _, maker in kinds]

    rows = ", ".join(f"({n}, {', '.join(row())})" for n in range(count))
    settings = ", ".join(f"c{n} = {value}" for n, value in enumerate(row()) if n % 2)
    return [
        "SET sql_mode = ''",
        f"INSERT IGNORE INTO {name} VALUES {rows}",
        f"UPDATE IGNORE {name} SET id = -id, {settings} WHERE id % 9 = 1",
        f"DELETE FROM {name} WHERE id % 9 = 2",
    ]
