"""A database's indexes and foreign keys as its own catalog lists them, and statements that it may refuse."""

import subprocess
from collections import Counter

from databases import Refusal

# A table, an index, whether it is unique, and one of its columns with its direction.
INDEXES = {
    "postgresql": """
        SELECT t.relname, indexrelid, indisunique::int, coalesce(attname, '?'), indoption[place - 1] & 1
        FROM pg_index JOIN pg_class t ON t.oid = indrelid AND relnamespace = 'public'::regnamespace
        CROSS JOIN unnest(indkey::int2[]) WITH ORDINALITY k (number, place)
        LEFT JOIN pg_attribute ON attrelid = indrelid AND attnum = number
        WHERE place <= indnkeyatts ORDER BY place""",
    "mysql": """
        SELECT table_name, index_name, 1 - non_unique, coalesce(column_name, '?'), collation <=> 'D'
        FROM information_schema.statistics WHERE table_schema = database() ORDER BY seq_in_index""",
    "sqlite": """
        SELECT * FROM (
            SELECT t.name, i.name, i."unique", coalesce(c.name, '?'), c."desc", seqno
            FROM sqlite_master t, pragma_index_list(t.name) i, pragma_index_xinfo(i.name) c
            WHERE t.type = 'table' AND c.key AND origin <> 'pk'
            UNION ALL
            SELECT t.name, '', 1, c.name, 0, pk FROM sqlite_master t, pragma_table_info(t.name) c
            WHERE t.type = 'table' AND pk
        ) ORDER BY 6""",
}
# A table, a column, the table that it refers to, and the action on a delete.
FOREIGN_KEYS = {
    "postgresql": """
        SELECT c.relname, attname, p.relname,
            CASE confdeltype WHEN 'c' THEN 'CASCADE' WHEN 'n' THEN 'SET NULL' ELSE 'NO ACTION' END
        FROM pg_constraint JOIN pg_class c ON c.oid = conrelid JOIN pg_class p ON p.oid = confrelid
        JOIN pg_attribute ON attrelid = conrelid AND attnum = ANY (conkey) WHERE convalidated""",
    "mysql": """
        SELECT k.table_name, column_name, k.referenced_table_name,
            replace(delete_rule, 'RESTRICT', 'NO ACTION')
        FROM information_schema.key_column_usage k
        JOIN information_schema.referential_constraints r USING (constraint_schema, constraint_name)
        WHERE constraint_schema = database() AND k.referenced_table_name IS NOT NULL""",
    "sqlite": """
        SELECT t.name, k."from", k."table", replace(on_delete, 'RESTRICT', 'NO ACTION')
        FROM sqlite_master t, pragma_foreign_key_list(t.name) k WHERE t.type = 'table'""",
}


def indexes(db):
    found = {}
    for table, name, is_unique, column, is_descending, *_ in db.query(INDEXES[db.family]).rows:
        found.setdefault((table, name, int(is_unique)), []).append((column, int(is_descending)))
    return Counter((table, is_unique, tuple(columns)) for (table, _, is_unique), columns in found.items())


def foreign_keys(db):
    return sorted(tuple(row) for row in db.query(FOREIGN_KEYS[db.family]).rows)


def enforcing(db):
    return ["PRAGMA foreign_keys = 1"] if db.family == "sqlite" else []


def takes(db, sql):
    try:
        db.execute(*enforcing(db), sql)
    except Refusal:
        return False
    return True


def try_each(db, statements):
    """Runs them all, whichever are refused."""
    options = {"postgresql": ["-v", "ON_ERROR_STOP=0"], "mysql": ["--force"], "sqlite": []}[db.family]
    script = (".bail off\n" if db.family == "sqlite" else "") + ";\n".join([*enforcing(db), *statements, ""])
    subprocess.run(
        [*db.command(), *options],
        input=script.encode(),
        env=db.environment(),
        capture_output=True,
        timeout=300,
    )


def left(outcome):
    return {(item["kind"], item["name"]) for item in outcome.summary.get("not_carried", [])}
