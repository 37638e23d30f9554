---The questions that wait for the user. They never take the focus, so a key meant for something else cannot answer.
local async = require("thresh.async")
local state = require("thresh.state")

local M = {}

---@type { question: thresh.Permission, answer: fun(result: table) }[]
local waiting = {}
local follows_an_answer = require("thresh.repeats").detector()

local function show_first()
  state.question = waiting[1] and waiting[1].question
  state.changed()
end

---Answers `thresh/permission`.
---@async
---@param question thresh.Permission
---@return { decision: thresh.Decision, reason?: string }
function M.ask(question)
  return async.await(function(answer)
    table.insert(waiting, { question = question, answer = answer })
    show_first()
  end)
end

---@param matches fun(question: thresh.Permission): boolean
---@param result { decision: thresh.Decision, reason?: string }
local function settle(matches, result)
  for index = #waiting, 1, -1 do
    if matches(waiting[index].question) then
      table.remove(waiting, index).answer(result)
      show_first()
    end
  end
end

---Handles `$/cancelRequest`. Neovim does not tell a handler the id of its request, so this goes by the call.
---@param lapsed { sessionId?: string, callId?: string }
function M.withdraw(lapsed)
  settle(function(question)
    return question.sessionId == lapsed.sessionId and question.callId == lapsed.callId
  end, { decision = "deny" })
end

---For when the server is gone.
function M.withdraw_all()
  settle(function()
    return true
  end, { decision = "deny" })
end

---@return thresh.Permission
function M.current()
  if not state.question then
    async.fail("nothing is waiting for permission.")
  end
  return state.question
end

---@param question thresh.Permission
---@param decision thresh.Decision
---@param reason? string
function M.answer(question, decision, reason)
  if not vim.list_contains(question.options, decision) then
    async.fail(("the answers to this question are: %s."):format(table.concat(question.options, ", ")))
  end
  if follows_an_answer() and decision ~= "deny" then
    return require("thresh.notify").brief("this is a new question. Read it, then answer again.", vim.log.levels.WARN)
  end
  settle(function(other)
    return other == question
  end, { decision = decision, reason = reason ~= "" and reason or nil })
end

---@async
function M.deny_with_reason()
  local question = M.current()
  local reason = async.await(function(done)
    vim.ui.input({ prompt = "Deny, and tell the agent why (optional): " }, done)
  end)
  if reason then
    M.answer(question, "deny", reason)
  end
end

---@type { key: string, decision: thresh.Decision, label: string }[]
local CHOICES = {
  { key = "gy", decision = "once", label = "allow" },
  { key = "gn", decision = "deny", label = "deny" },
  { key = "gs", decision = "session", label = "for this session" },
  { key = "gA", decision = "always", label = "always" },
}

---@param question thresh.Permission
---@return { key: string, label: string }[]
function M.choices(question)
  return vim.tbl_filter(function(choice)
    return vim.list_contains(question.options, choice.decision)
  end, CHOICES)
end

---@return thresh.Key[]
function M.keys()
  return vim.tbl_map(function(choice)
    local function allow()
      M.answer(M.current(), choice.decision)
    end
    return { choice.key, choice.decision == "deny" and M.deny_with_reason or allow, "Permission: " .. choice.label }
  end, CHOICES)
end

return M
