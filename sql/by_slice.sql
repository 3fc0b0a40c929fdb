-- Where does the model do worst?
--   evalql examples/data/preds.csv -f sql/by_slice.sql

-- Each class and the whole table, with intervals, since small slices are noisy.
SELECT class, count(*) AS patients, f1_ci(p, y) AS f1, auc_ci(score, y) AS auc
FROM preds
GROUP BY ROLLUP (class)
ORDER BY class;

-- Every column and pair of columns, allowing for how many were tried.
SELECT *
FROM worst_slices('preds', 'accuracy(p, y)', ['class', 'sex', 'age', 'bp', 'glucose'], min_rows => 40)
LIMIT 5;
