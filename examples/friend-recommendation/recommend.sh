#!/bin/sh
# Recommends friends through the REST API, with nothing but curl. See README.md.
set -eu
URL=${GRAPHMILL_URL:-http://127.0.0.1:8000}/api/v1
KEY=${GRAPHMILL_KEY:-$(cat graphmill-data/admin.key)}
NAME=friend_recommendation_example
GRAPH=/graphs/$NAME

api() { path=$1; shift; curl -sSf -H "Authorization: Bearer $KEY" "$URL$path" "$@"; }
post() { api "$1" -H "Content-Type: application/json" -d "$2"; }
succeeded() {
    run=$(cat)
    case $run in *'"status":"succeeded"'*) ;; *) echo "The run failed: $run" >&2; return 1 ;; esac
}
recommend() { api "$GRAPH/tables/suggestions/export?format=csv&match=src:$1&order=-score"; }

api $GRAPH -X DELETE 2> /dev/null || true
post /graphs "{\"name\": \"$NAME\"}" > /dev/null
python "$(dirname "$0")/friendships.py" |
    api "$GRAPH/tables/knows/imports?source=user&target=user&directed=false&wait=600" -X POST -T - |
    succeeded

post $GRAPH/jobs '{"name": "suggest", "algorithm": "similar_vertices", "result": "suggestions",
    "edge_sets": ["knows"], "parameters": {"metric": "common_neighbors", "topK": 3},
    "schedule": {"daily_at": "04:00"}}' > /dev/null
api "$GRAPH/jobs/suggest/runs?wait=600" -X POST | succeeded

echo "People whom user 42 may know:"
recommend 42

echo "After user 42 has added the first of them:"
best=$(recommend 42 | sed -n 's/.*user#\([0-9]*\).*/\1/p' | head -n 1)
post $GRAPH/writes "{\"edges\": [{\"label\": \"knows\", \"src\": 42, \"dst\": $best}]}" > /dev/null
api "$GRAPH/jobs/suggest/runs?wait=600" -X POST | succeeded
recommend 42
