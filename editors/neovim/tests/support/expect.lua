local M = {}

-- Only a failing test waits this long.
M.TIMEOUT_MS = tonumber(vim.env.THRESH_TEST_TIMEOUT_MS) or 60000

function M.equal(actual, expected)
  if not vim.deep_equal(actual, expected) then
    error(("expected %s\n     got %s"):format(vim.inspect(expected), vim.inspect(actual)), 2)
  end
end

function M.contains(text, part)
  if not text:find(part, 1, true) then
    error(("expected %q in:\n%s"):format(part, text:sub(-3000)), 2)
  end
end

function M.lacks(text, part)
  if text:find(part, 1, true) then
    error(("did not expect %q in:\n%s"):format(part, text:sub(-3000)), 2)
  end
end

function M.occurs(text, part, times)
  local count = #vim.split(text, part, { plain = true }) - 1
  if count ~= times then
    error(("expected %q %d times, not %d, in:\n%s"):format(part, times, count, text:sub(-3000)), 2)
  end
end

function M.eventually(what, condition)
  local deadline = vim.uv.now() + M.TIMEOUT_MS
  repeat
    local value = condition()
    if value then
      return value
    end
    vim.wait(20)
  until vim.uv.now() > deadline
  error("gave up waiting for " .. what, 2)
end

return M
