-- db: mysql
-- about: a date and the datetime that the union makes of it hash apart
-- query: SELECT day FROM visits UNION ALL SELECT seen FROM visits
-- key: day
-- split: hash range
-- parallel: yes

CREATE TABLE visits (day date, seen datetime);
INSERT INTO visits WITH RECURSIVE s(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM s WHERE n < 900)
SELECT DATE '2024-01-01' + INTERVAL n DAY, DATE '2024-01-01' + INTERVAL n HOUR FROM s;
