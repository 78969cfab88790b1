PRAGMA foreign_keys=OFF;
BEGIN TRANSACTION;
CREATE TABLE IF NOT EXISTS "orders" (
    "id" INTEGER NOT NULL,
    "placed" DATE,
    "note" TEXT,
    PRIMARY KEY ("id")
);
INSERT INTO orders VALUES(1,'2024-01-31','a');
INSERT INTO orders VALUES(2,'2024-02-01',NULL);
CREATE TABLE IF NOT EXISTS "partread_state" (id TEXT, run INTEGER, loaded TEXT NOT NULL, state TEXT NOT NULL, PRIMARY KEY (id, run));
INSERT INTO partread_state VALUES('d6d8ab44a2a940f0',1,'orders','{"version":1,"column":"id","table":"orders","into":null,"slice":null,"id":"d6d8ab44a2a940f0","runs":1,"value":"2","is_number":true}');
COMMIT;
