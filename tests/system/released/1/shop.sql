CREATE TABLE orders (id INTEGER PRIMARY KEY, placed DATE, note TEXT);
INSERT INTO orders VALUES (1, '2024-01-31', 'a'), (2, '2024-02-01', NULL), (3, '2024-02-02', 'c'),
    (4, '2024-02-03', printf('%.2000c', 'x'));
