---Tells a double click, or a key that repeats, from a second decision.
local M = {}

---A slow double click takes up to 800 ms.
local PAUSE_MS = 1000

---Makes a function that notes an action, and says whether the same one came just before.
---@return fun(action?: string): boolean
function M.detector()
  local last_action, last_time = nil, -math.huge
  return function(action)
    local now = vim.uv.now()
    local is_repeat = action == last_action and now - last_time < PAUSE_MS
    last_action, last_time = action, now
    return is_repeat
  end
end

return M
