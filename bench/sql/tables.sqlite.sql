-- The same tables, from PostgreSQL's CSV of lineitem and keyed in the working folder.
PRAGMA journal_mode = OFF;
PRAGMA synchronous = OFF;
CREATE TABLE lineitem (
  l_orderkey INTEGER NOT NULL, l_partkey INTEGER NOT NULL, l_suppkey INTEGER NOT NULL, l_linenumber INTEGER NOT NULL,
  l_quantity REAL NOT NULL, l_extendedprice REAL NOT NULL, l_discount REAL NOT NULL, l_tax REAL NOT NULL,
  l_returnflag TEXT NOT NULL, l_linestatus TEXT NOT NULL,
  l_shipdate TEXT NOT NULL, l_commitdate TEXT NOT NULL, l_receiptdate TEXT NOT NULL,
  l_shipinstruct TEXT NOT NULL, l_shipmode TEXT NOT NULL, l_comment TEXT,
  PRIMARY KEY (l_orderkey, l_linenumber)
);
.import --csv lineitem.csv lineitem
UPDATE lineitem SET l_comment = NULL WHERE l_comment = '';
CREATE TABLE hundred AS SELECT * FROM lineitem WHERE l_orderkey <= 25;
CREATE TABLE keyed (
  id INTEGER PRIMARY KEY, l_orderkey INTEGER, l_partkey INTEGER, l_suppkey INTEGER, l_linenumber INTEGER,
  l_quantity REAL, l_extendedprice REAL, l_discount REAL, l_tax REAL, l_returnflag TEXT, l_linestatus TEXT,
  l_shipdate TEXT, l_commitdate TEXT, l_receiptdate TEXT, l_shipinstruct TEXT, l_shipmode TEXT, l_comment TEXT,
  outlier INTEGER, clustered TEXT, code TEXT
);
.import --csv keyed.csv keyed
CREATE INDEX keyed_outlier ON keyed (outlier);
CREATE INDEX keyed_clustered ON keyed (clustered);
CREATE INDEX keyed_code ON keyed (code);
