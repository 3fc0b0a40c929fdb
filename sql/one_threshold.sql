-- A deployed system has one threshold. What does it cost each slice?
--   evalql examples/data/pairs.csv -f sql/one_threshold.sql

SELECT slice,
       far_ci(score, same, threshold) AS far,
       frr_ci(score, same, threshold) AS frr
FROM pairs, (SELECT threshold_at_far(score, same, 0.01) AS threshold FROM pairs)
GROUP BY slice
ORDER BY slice;
