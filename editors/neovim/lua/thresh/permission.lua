---The questions that wait for the user. They never take the focus, so a key meant for something else cannot answer.
local async = require("thresh.async")
local choices = require("thresh.choices")
local state = require("thresh.state")

local M = {}

---@type { question: thresh.PermissionParams, answer: fun(result: table) }[]
local waiting = {}
local follows_an_answer = require("thresh.repeats").detector()

local function show_first()
  state.question = waiting[1] and waiting[1].question
  state.changed()
end

---Answers `thresh/permission`.
---@async
---@param question thresh.PermissionParams
---@return thresh.PermissionResult
function M.ask(question)
  return async.await(function(answer)
    table.insert(waiting, { question = question, answer = answer })
    show_first()
  end)
end

---@param matches fun(question: thresh.PermissionParams): boolean
---@param result thresh.PermissionResult
local function settle(matches, result)
  for index = #waiting, 1, -1 do
    if matches(waiting[index].question) then
      table.remove(waiting, index).answer(result)
      show_first()
    end
  end
end

---Handles `$/cancelRequest`. Neovim does not tell a handler the id of its request, so this goes by the call.
---@param cancelled { sessionId?: string, callId?: string }
function M.withdraw(cancelled)
  settle(function(question)
    return question.sessionId == cancelled.sessionId and question.callId == cancelled.callId
  end, { decision = "deny" })
end

---For when the server is gone.
function M.withdraw_all()
  settle(function()
    return true
  end, { decision = "deny" })
end

---@return thresh.PermissionParams
function M.current()
  if not state.question then
    async.fail("nothing is waiting for permission.")
  end
  return state.question
end

---@param question thresh.PermissionParams
---@param decision thresh.Decision
---@param reason? string
function M.answer(question, decision, reason)
  local decisions = choices.decisions(question)
  if not vim.list_contains(decisions, decision) then
    async.fail(("the answers to this question are: %s."):format(table.concat(decisions, ", ")))
  end
  local is_denial = choices.is_denial(question, decision)
  if follows_an_answer() and not is_denial then
    return require("thresh.notify").brief("this is a new question. Read it, then answer again.", vim.log.levels.WARN)
  end
  settle(function(other)
    return other == question
  end, { decision = decision, reason = is_denial and reason ~= "" and reason or nil })
end

---Answers, after asking for the reason of a denial.
---@async
---@param question thresh.PermissionParams
---@param decision thresh.Decision
function M.decide(question, decision)
  if not choices.is_denial(question, decision) then
    return M.answer(question, decision)
  end
  local reason = async.await(function(done)
    vim.ui.input({ prompt = "Deny, and tell the agent why (optional): " }, done)
  end)
  if reason then
    M.answer(question, decision, reason)
  end
end

---@return thresh.Key[]
function M.keys()
  return vim.tbl_map(function(choice)
    ---@async
    local function decide()
      M.decide(M.current(), choice.decision)
    end
    return { choice.key, decide, "Permission: " .. choice.label }
  end, choices.KEYS)
end

return M
