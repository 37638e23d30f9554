---Confirms that a take-back may remove the user's typing. It is a picker, as they are in the file and not in the chat.
local M = {}

---@async
---@param question thresh.PermissionParams
---@return thresh.PermissionResult
function M.ask(question)
  local prompt = table.concat({ question.title, question.detail }, "? ")
  local chosen = require("thresh.pickers").choose(prompt, question.choices, function(choice)
    return choice.label
  end)
  return { decision = chosen and chosen.decision or "deny" }
end

return M
