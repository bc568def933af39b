-- The work by whose profile make tuned lays out the library. Code that it does not reach is compiled as usual.
-- Each part takes about as many rows as the others, since the compiler tunes only what runs often.
\set ON_ERROR_STOP on
CREATE EXTENSION scd2;
SET synchronous_commit = off;
SET min_parallel_table_scan_size = 0;

CREATE TABLE accounts (id bigint PRIMARY KEY, login text, plan text, note varchar(80), seats int,
                       balance numeric(14, 2), renews_on date, seen_at timestamptz, is_open boolean);
INSERT INTO accounts
SELECT n, 'user' || n, 'plan ' || n % 7, CASE WHEN n % 9 > 0 THEN md5(n::text) END, n % 40, n / 8.0,
       date '2024-01-01' + n % 700, timestamptz '2024-01-01' + n * interval '1 min', n % 5 > 0
FROM generate_series(1, 20000) AS n;
ANALYZE accounts;

CREATE PROCEDURE change_many(one_in int) LANGUAGE sql AS $$
    UPDATE accounts SET seats = seats + 1 WHERE id % one_in = 0;
    DELETE FROM accounts WHERE id IN (SELECT id FROM accounts ORDER BY md5(login) LIMIT 100);
    INSERT INTO accounts (id, login) SELECT n, 'user' || n
    FROM (SELECT max(id) FROM accounts) AS highest (id), generate_series(highest.id + 1, highest.id + 100) AS n;
$$;

-- Runs, on a number and on a text as the key.
CALL scd2.apply('by_id', 'accounts', 'id');
CALL scd2.apply('by_login', 'accounts', 'login');
VACUUM by_id, by_login;
CALL change_many(100);
CALL scd2.apply('by_id');
CALL scd2.apply('by_login');
CALL change_many(3);
CALL scd2.apply('by_id');
SET max_parallel_workers_per_gather = 0;
CALL scd2.apply('by_login');
SELECT scd2.undo('by_id');

-- A feed, with several events for each key.
CREATE TABLE events AS SELECT id % 2000 AS account, plan, balance, seen_at FROM accounts WHERE seen_at IS NOT NULL;
SELECT scd2.define('by_event', 'events', key => 'account', changed_at => 'seen_at');
CALL scd2.apply('by_event');

-- Capture, under each timing: many small transactions, and a large one.
CREATE PROCEDURE change_one_by_one() LANGUAGE plpgsql AS $$
BEGIN
    FOR n IN 1..30000 LOOP
        CASE n % 20
            WHEN 0 THEN INSERT INTO accounts (id, login) SELECT max(id) + 1, 'new' || max(id) FROM accounts;
            WHEN 1 THEN DELETE FROM accounts WHERE id = (SELECT max(id) FROM accounts);
            ELSE UPDATE accounts SET balance = balance + 1 WHERE id = n * 7919 % 20000;
        END CASE;
        COMMIT;
    END LOOP;
END $$;

SELECT scd2.define('at_commit', 'accounts', key => 'id', capture => 'commit');
CALL change_one_by_one();
CALL change_many(3);
DROP TABLE at_commit;

SELECT scd2.define('by_queue', 'accounts', key => 'id', capture => 'queue');
CALL change_one_by_one();
CALL change_many(3);
CALL scd2.apply('by_queue');
