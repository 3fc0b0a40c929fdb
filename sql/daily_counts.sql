-- Keep a few counts a day instead of every row, and roll them up exactly.
--   evalql examples/data/preds.csv -f sql/daily_counts.sql

-- The sample has no dates, so these days are made up from the patients' ages.
CREATE TABLE daily AS
SELECT DATE '2027-01-01' + CAST(age % 14 AS INT) AS day, p, y, count(*) AS n
FROM preds
GROUP BY ALL;

-- A weight is a number of rows, so intervals are right too. Averaging daily F1s would not be.
SELECT CAST(date_trunc('week', day) AS DATE) AS week, sum(n) AS rows, f1_ci(p, y, weight => n).*
FROM daily
GROUP BY ALL
ORDER BY week;

-- The last seven days, on each day.
SELECT DISTINCT day, f1(p, y, weight => n) OVER (ORDER BY day RANGE INTERVAL '6 days' PRECEDING) AS f1
FROM daily
ORDER BY day;
