"""Pagila and Chinook, by every method that applies. They are not part of the repository."""

import os
import shutil
from pathlib import Path

import pytest
from command import check, check_query
from databases import ROOT, SQLite
from loading import contents, copy

DATA = Path(os.environ.get("PARTREAD_DATA", ROOT.parent / "shared/data"))

pytestmark = pytest.mark.skipif(
    not DATA.is_dir(), reason="set PARTREAD_DATA to Pagila's and Chinook's folder"
)

# For each table: an integer key, some other key, and one of few values.
PAGILA = {
    "rental": ("rental_id", "return_date", "staff_id"),
    "payment": ("payment_id", "amount", "staff_id"),
    "customer": ("customer_id", "email", "activebool"),
    "address": ("address_id", "postal_code", "address2"),
    "film": ("original_language_id", "special_features", "rating"),
    "staff": ("staff_id", "picture", "picture"),
}
CHINOOK = {
    "Album": ("AlbumId", "Title", None),
    "Artist": ("ArtistId", "Name", None),
    "Customer": ("CustomerId", "Company", "State"),
    "Employee": ("ReportsTo", "BirthDate", "Title"),
    "Genre": ("GenreId", "Name", "Name"),
    "Invoice": ("InvoiceId", "InvoiceDate", "Total"),
    "InvoiceLine": ("TrackId", "InvoiceId,TrackId", "UnitPrice"),
    "MediaType": ("MediaTypeId", "Name", "Name"),
    "Playlist": ("PlaylistId", "Name", "Name"),
    "PlaylistTrack": ("TrackId", "PlaylistId,TrackId", "PlaylistId"),
    "Track": ("TrackId", "Composer", "GenreId"),
}


def check_each_method(db, tables):
    for table, (integer, other, few) in tables.items():
        expected = db.query(f"SELECT * FROM {table}")
        check(db, expected, "-t", table)
        check(db, expected, "-t", table, "--split", "physical", "-n", 4)
        keys = [("range", integer), ("modulus", integer), ("range", other), ("hash", other), ("value", few)]
        for method, key in keys:
            if key is not None:
                outcome = check(db, expected, "-t", table, "--split", method, "-k", key, "-n", 4)
                assert outcome.is_parallel or len(expected.rows) < 2000, outcome


@pytest.mark.only("postgresql")
def test_pagila(db):
    db.run((DATA / "pagila/postgresql.sql").read_text(), cwd=DATA / "pagila")
    check_each_method(db, PAGILA)
    outcome = check(db, "SELECT * FROM payment", "-t", "payment", "--split", "value")
    assert sorted(outcome.slice_rows) == [723, 2334, 2401, 2547, 2654, 2677, 2713]
    sql = "SELECT * FROM rental JOIN customer USING (customer_id) ORDER BY rental_date DESC, rental_id"
    assert check_query(db, sql, "-n", 4, ordered=True).is_parallel


@pytest.mark.only("postgresql")
def test_pagila_payments_load_by_month(connect, db):
    db.run((DATA / "pagila/postgresql.sql").read_text(), cwd=DATA / "pagila")
    month = "to_char(payment_date AT TIME ZONE 'UTC', '\"payment_\"YYYYMM')"
    counts = dict(db.query(f"SELECT {month}, count(*) FROM payment GROUP BY 1").rows)
    assert len(counts) == 7
    for engine in (db.engine, "sqlite"):
        target = connect(engine).create("there")
        copy(db, target, "-t", "payment", "--by", "payment_date", "--per", "month").ok()
        assert {name: str(len(rows)) for name, rows in contents(target).items()} == counts


def test_chinook():
    db = SQLite(shutil.copyfile(DATA / "chinook/chinook.sqlite", Path("chinook.sqlite").resolve()))
    check_each_method(db, CHINOOK)
    sql = "SELECT * FROM Track t JOIN Album a ON a.AlbumId = t.AlbumId ORDER BY t.Name, TrackId"
    assert check_query(db, sql, "-n", 4, ordered=True).is_parallel
