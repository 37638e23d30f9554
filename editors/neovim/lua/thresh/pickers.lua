---Choices, through `vim.ui.select`.
local async = require("thresh.async")
local format = require("thresh.format")
local session = require("thresh.session")

local M = {}

---@async
---@generic T
---@param prompt string
---@param items T[]
---@param label? fun(item: T): string
---@return T?
function M.choose(prompt, items, label)
  return (
    async.await(function(done)
      vim.ui.select(items, { prompt = prompt, format_item = label, kind = "thresh" }, done)
    end)
  )
end

---@async
---@return thresh.SessionListing[]
function M.past_sessions()
  local sessions = session.list()
  if #sessions == 0 then
    async.fail("this workspace has no sessions yet.")
  end
  return sessions
end

---@param timestamp string RFC 3339, in UTC.
---@return string
local function local_time(timestamp)
  local year, month, day, hour, minute = timestamp:match("^(%d+)-(%d+)-(%d+)T(%d+):(%d+)")
  local utc_now = os.date("!*t") --[[@as osdateparam]]
  local as_if_local = os.time({ year = year, month = month, day = day, hour = hour, min = minute, isdst = false })
  return os.date("%Y-%m-%d %H:%M", as_if_local + os.time() - os.time(utc_now)) --[[@as string]]
end

---@async
---@return string? session_id
function M.session()
  local chosen = M.choose("Resume a session", M.past_sessions(), function(listing)
    return local_time(listing.updated) .. "  " .. format.clip(listing.title, 60)
  end)
  return chosen and chosen.sessionId
end

---@async
---@return string? profile
function M.model()
  local list = session.request("thresh/listModels")
  if #list.models == 0 then
    async.fail(list.problem or "no model is set up.")
  end
  local chosen = M.choose("Switch the model", list.models, function(model)
    local name = table.concat({ model.name or "no model", model.provider and "(" .. model.provider .. ")" }, " ")
    return ("%s: %s%s"):format(model.profile, name, model.current and ", in use" or "")
  end)
  return chosen and chosen.profile
end

---@async
---@param question thresh.PermissionParams
---@return thresh.Decision?
function M.answer(question)
  local title = format.clip(question.command or question.title, 70)
  local chosen = M.choose(title, require("thresh.choices").of(question), function(choice)
    return table.concat({ choice.label, choice.detail }, ": ")
  end)
  return chosen and chosen.decision
end

return M
