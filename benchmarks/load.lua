-- A wrk script: sends the requests of a file in turn, and counts the answers other than 200.
-- Each line of the file is a method, a path and a body, with tabs between.

local threads, requests, position = {}, {}, 0
refused = 0

function setup(thread)
  table.insert(threads, thread)
end

function init(arguments)
  for line in io.lines(arguments[1]) do
    local method, path, body = line:match("([^\t]*)\t([^\t]*)\t(.*)")
    local headers = {}
    for name, value in pairs(wrk.headers) do headers[name] = value end
    table.insert(requests, wrk.format(method, path, headers, body ~= "" and body or nil))
  end
end

function request()
  position = position % #requests + 1
  return requests[position]
end

function response(status)
  if status ~= 200 then refused = refused + 1 end
end

function done(summary, latency)
  local faults = summary.errors
  local errors = faults.connect + faults.read + faults.write + faults.timeout
  for _, thread in ipairs(threads) do errors = errors + thread:get("refused") end
  print(string.format(
    '{"per_second": %f, "median_ms": %f, "p99_ms": %f, "errors": %d}',
    summary.requests / summary.duration * 1e6,
    latency:percentile(50) / 1e3, latency:percentile(99) / 1e3, errors))
end
