CREATE TABLE item(id INTEGER PRIMARY KEY, kind INTEGER, label TEXT);
WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 500000)
INSERT INTO item SELECT i, i * 7919 % 1000, printf('label-%x', i * 2654435761 % 1000003) FROM n;
CREATE INDEX by_label ON item(label);
SELECT count(*) FROM item a JOIN item b ON a.label = b.label WHERE a.kind < 500;
SELECT kind, max(length(label)) FROM item GROUP BY kind ORDER BY 2, 1 LIMIT 1;
