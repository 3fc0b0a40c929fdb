-- Verification from embeddings: every pair is scored as it is joined.
--   evalql examples/data/embeddings.parquet -f sql/from_embeddings.sql

-- Higher must mean more alike, so the distance is negated.
CREATE VIEW all_pairs AS
SELECT -array_distance(a.embedding, b.embedding) AS score, a.person = b.person AS same
FROM embeddings a JOIN embeddings b ON a.id < b.id;

-- Pairs that share an image are not independent, so an interval would be too narrow here.
SELECT auc(score, same), eer(score, same) FROM all_pairs;

SELECT operating_points(score, same, [0.0001, 0.001, 0.01]).* FROM all_pairs;
