---Sending prompts, and going back to earlier ones.
local async = require("thresh.async")
local format = require("thresh.format")
local messages = require("thresh.messages")
local session = require("thresh.session")

local M = {}

---@async
---@param prompt thresh.Draft
---@param options { steer: boolean }
function M.send(prompt, options)
  require("thresh.chat").follow()
  messages.send(prompt, options.steer)
end

---@async
---@param turn_id? integer The user picks a prompt when absent.
function M.rewind(turn_id)
  local pickers = require("thresh.pickers")
  if not turn_id then
    local prompts = require("thresh.chat.transcript").prompts()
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
