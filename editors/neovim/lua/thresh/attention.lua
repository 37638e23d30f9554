---Notifies a user who cannot see the chat.
local format = require("thresh.format")
local notify = require("thresh.notify")
local transcript = require("thresh.chat.transcript")

local M = {}

local has_focus = true

vim.api.nvim_create_autocmd({ "FocusGained", "FocusLost" }, {
  group = vim.api.nvim_create_augroup("thresh.attention", {}),
  callback = function(call)
    has_focus = call.event == "FocusGained"
  end,
})

---@return boolean
local function is_wanted()
  return not (has_focus and require("thresh.chat").is_visible()) and require("thresh.config").get().notify
end

---@param question thresh.PermissionParams
function M.question_waits(question)
  if is_wanted() then
    notify.brief("a question waits: " .. question.title, vim.log.levels.WARN)
  end
end

---@param event thresh.Event
function M.turn_ended(event)
  -- A cancel is the user's own doing, and a turn without a prompt, such as a compaction, has its own message.
  if event.outcome == "cancelled" or not (is_wanted() and transcript.find("prompt", event.turnId)) then
    return
  end
  local changes = #event.changed > 0 and (", and changed %s"):format(format.count(#event.changed, "file")) or ""
  notify.brief(("the turn has %s%s."):format(event.outcome == "failed" and "failed" or "ended", changes))
end

return M
