# From all reports to step outputs. None of these values comes from a card.
(if length == 1 then .[0] else {} end) as $only
| "verdict=\($only.signature.verdict // "")",
  "grade=\($only.grade // "")",
  (("compliance", "trust", "availability") as $score | "\($score)-score=\($only.scores[$score] // "")"),
  "production-ready=\(all(.scores.productionReady == true))",
  "error-count=\([.[] | (.incomplete // empty), (.findings[] | select(.blocking))] | length)",
  "warning-count=\([.[].findings[] | select((.blocking or .waiver or .severity == "info") | not)] | length)"
