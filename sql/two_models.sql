-- Is model A better than model B, or only luckier? The tests are paired, row by row.
--   evalql examples/data/preds.csv -f sql/two_models.sql

SELECT 'accuracy' AS metric, accuracy_test(p, p_b, y).* FROM preds
UNION ALL SELECT 'f1', f1_test(p, p_b, y).* FROM preds
UNION ALL SELECT 'auc', auc_test(score, score_b, y).* FROM preds
UNION ALL SELECT 'brier', brier_test(score, score_b, y).* FROM preds
ORDER BY metric;
