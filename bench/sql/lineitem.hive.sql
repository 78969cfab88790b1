-- The first million rows of lineitem.postgresql.sql, with a partition for each of the seven ship modes.
CREATE TABLE lineitem USING parquet PARTITIONED BY (l_shipmode) AS
SELECT i div 4 + 1 AS l_orderkey, int(i * 7919 % 200000 + 1) AS l_partkey,
       int(i * 104729 % 10000 + 1) AS l_suppkey, int(i % 4 + 1) AS l_linenumber,
       CAST(i * 31 % 50 + 1 AS decimal(15,2)) AS l_quantity,
       CAST((i * 15485863 % 10400000 + 90000) / 100.0 AS decimal(15,2)) AS l_extendedprice,
       CAST(i * 13 % 11 / 100.0 AS decimal(15,2)) AS l_discount,
       CAST(i * 17 % 9 / 100.0 AS decimal(15,2)) AS l_tax,
       substr('ANR', int(i * 7 % 3) + 1, 1) AS l_returnflag, substr('FO', int(i div 5 % 2) + 1, 1) AS l_linestatus,
       date '1992-01-02' + int(i * 2654435761 % 2526) AS l_shipdate,
       date '1992-01-02' + int(i * 2654435761 % 2526 + i % 60) AS l_commitdate,
       date '1992-01-02' + int(i * 2654435761 % 2526 + i % 30 + 1) AS l_receiptdate,
       elt(int(i * 11 div 3 % 4) + 1, 'DELIVER IN PERSON', 'COLLECT COD', 'NONE', 'TAKE BACK RETURN') AS l_shipinstruct,
       elt(int(i * 5 % 7) + 1, 'AIR', 'FOB', 'MAIL', 'RAIL', 'REG AIR', 'SHIP', 'TRUCK') AS l_shipmode,
       CASE WHEN i % 97 > 0 THEN substr(md5(string(i)), 1, int(i % 23) + 10) || if(i % 10 = 0, ', "rush"', ' ok') END AS l_comment
FROM range(1000000) AS s (i)
