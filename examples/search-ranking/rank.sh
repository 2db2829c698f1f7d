#!/bin/sh
# Ranks pages by where the last 30 days' clicks lead. See README.md.
set -eu
export GRAPHMILL_GRAPH=search_ranking_example

graphmill graph delete "$GRAPHMILL_GRAPH" --yes > /dev/null 2>&1 || true
python "$(dirname "$0")/clicks.py" |
    graphmill import - --table clicks --source page --target page --mode replace > /dev/null

graphmill job create popularity pagerank --weight clicks \
    --filter "day > now() - interval '30' day" --daily-at 03:00 > /dev/null
graphmill run popularity > /dev/null

echo "A search for 'kettle' found four pages. Best first:"
graphmill query 'V("kettle-1;kettle-3;kettle-17;kettle-40").hasLabel("popularity_result")
    .order().by("score",Order.decr).fields("score")'

echo "The best kettles of all:"
graphmill top popularity_result --filter "id LIKE 'page#kettle-%'" --limit 3
