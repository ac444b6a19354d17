-- For wrk: posts the lines of a file in turn, or with no file gets the address, and ends with one line of JSON.

local requests, at = {}, 0

function init(arguments)
  if not arguments[1] then
    requests[1] = wrk.format("GET")
    return
  end
  for body in io.lines(arguments[1]) do
    requests[#requests + 1] = wrk.format("POST", "/recommend", { ["Content-Type"] = "application/json" }, body)
  end
end

function request()
  at = at % #requests + 1
  return requests[at]
end

function done(summary, latency)
  local failed = summary.errors
  io.write(string.format(
    '{"requests": %d, "seconds": %f, "errors": %d, "p50": %f, "p90": %f, "p99": %f}\n',
    summary.requests, summary.duration / 1e6,
    failed.connect + failed.read + failed.write + failed.status + failed.timeout,
    latency:percentile(50) / 1e3, latency:percentile(90) / 1e3, latency:percentile(99) / 1e3
  ))
end
