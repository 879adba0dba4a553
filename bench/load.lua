-- For wrk: posts the lines of a file in turn, and prints requests per second, p99 in ms, and errors.
local requests, turn, threads = {}, 0, {}
failures = 0

function setup(thread)
  table.insert(threads, thread)
end

function init(args)
  for body in io.lines(args[1]) do
    table.insert(requests, wrk.format("POST", nil, { ["content-type"] = "application/json" }, body))
  end
end

function request()
  turn = turn % #requests + 1
  return requests[turn]
end

function response(status, _, body)
  if status ~= 200 or body:find('"errors"', 1, true) then failures = failures + 1 end
end

function done(summary, latency)
  local errors = summary.errors.connect + summary.errors.read + summary.errors.write + summary.errors.timeout
  for _, thread in ipairs(threads) do errors = errors + thread:get("failures") end
  local figures = '{"rate": %f, "p99": %f, "errors": %d}\n'
  io.write(figures:format(summary.requests / summary.duration * 1e6, latency:percentile(99) / 1000, errors))
end
