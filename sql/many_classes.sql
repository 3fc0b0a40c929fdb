-- A model of many classes, from its list of probabilities.
--   evalql examples/data/digits.parquet -f sql/many_classes.sql

SELECT accuracy(pred, y), f1(pred, y, 'macro'), top_k_acc(probs, y, 3), log_loss(probs, y), ece(probs, y)
FROM digits;

-- The weakest classes.
SELECT classification_report(pred, y).* FROM digits ORDER BY f1 LIMIT 3;

-- The most common mistakes.
SELECT truth, pred, n, rate
FROM (SELECT confusion_matrix(pred, y).* FROM digits)
WHERE truth <> pred
ORDER BY n DESC, truth, pred
LIMIT 5;
