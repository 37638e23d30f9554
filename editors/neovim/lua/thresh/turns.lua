---Sending prompts, and going back to earlier ones.
local async = require("thresh.async")
local format = require("thresh.format")
local messages = require("thresh.messages")
local session = require("thresh.session")
local state = require("thresh.state")
local transcript = require("thresh.chat.transcript")

local M = {}

---@async
---@param turn_id integer
---@return boolean completed False too if the session is left, or the server restarts, before that.
local function await_completion(turn_id)
  local owner = state.session
  while state.session == owner do
    local ending = transcript.find("turnEnded", turn_id)
    if ending then
      return ending.outcome == "completed"
    end
    async.await(function(done)
      local pattern = { "ThreshEvent", "ThreshUpdate" }
      local group = vim.api.nvim_create_augroup("thresh.turns", {})
      vim.api.nvim_create_autocmd(
        "User",
        { pattern = pattern, group = group, once = true, callback = vim.schedule_wrap(done) }
      )
    end)
  end
  return false
end

---@async
---@param prompt thresh.Draft
---@param options { steer: boolean }
function M.send(prompt, options)
  require("thresh.chat").follow()
  local started = messages.send(prompt, options.steer)
  -- Leaving at once would cancel the turns that `/new` waits behind.
  if started.newSessionId and await_completion(started.turnId) then
    session.continue_in(started.newSessionId)
  end
end

---@async
---@param turn_id? integer The user picks a prompt when absent.
function M.rewind(turn_id)
  local pickers = require("thresh.pickers")
  if not turn_id then
    local prompts = transcript.prompts()
    if #prompts == 0 then
      async.fail("there is no prompt to go back to.")
    end
    local chosen = pickers.choose("Go back to", prompts, function(prompt)
      return format.clip(prompt.text, 70)
    end)
    turn_id = chosen and chosen.turnId
  end
  local keep, revert = "Keep the files as they are", "Revert the files too"
  local choice = turn_id and pickers.choose("Take back this turn and all later ones", { keep, revert })
  if not choice then
    return
  end
  local result = session.request("thresh/rewind", { turnId = turn_id, revertFiles = choice == revert })
  messages.return_unlisted(result.text)
  require("thresh.chat").focus()
  require("thresh.views.changes").report_conflicts(result.conflicts)
end

return M
