---What a live event does, beyond appearing in the chat.
local async = require("thresh.async")
local disk = require("thresh.editor.disk")
local notify = require("thresh.notify")
local server = require("thresh.server")
local state = require("thresh.state")

local M = {}

---An edit reaches its buffer through `thresh/applyEdit`. Any kind that is not listed may have changed files.
---@type table<thresh.ToolKind, true>
local LEAVES_BUFFERS_CURRENT = { read = true, edit = true, search = true, recall = true }

---@param level "info"|"warning"|"error"
---@param message string
local function notify_if_hidden(level, message)
  if not require("thresh.chat").is_visible() then
    notify.brief(message, ({ warning = vim.log.levels.WARN, error = vim.log.levels.ERROR })[level])
  end
end

---`inline.lua` reports such a turn, with the model's answer, so it needs no second notice.
---@param ending thresh.Event
---@return boolean
local function is_inline_edit_without_change(ending)
  return ending.outcome == "completed" and #ending.changed == 0 and require("thresh.inline").is_under_way(ending.turnId)
end

---@param event thresh.Event
local function update_buffer(event)
  require("thresh.editor.reverted").follow(event.path)
end

---@type table<string, fun(event: thresh.Event)>
local effects = {
  toolResult = function(event)
    if not LEAVES_BUFFERS_CURRENT[event.toolKind] then
      async.run(disk.reload_changed)
    end
  end,
  reverted = update_buffer,
  restored = update_buffer,
  turnEnded = function(event)
    if event.outcome == "failed" and not require("thresh.chat").is_visible() then
      notify.brief(event.error or "the turn failed.", vim.log.levels.ERROR, server.advice())
    elseif not is_inline_edit_without_change(event) then
      require("thresh.attention").turn_ended(event)
    end
  end,
  notice = function(event)
    notify_if_hidden(event.level, event.message)
  end,
  compacted = function(event)
    notify_if_hidden("info", "compacted, " .. require("thresh.format").resized(event --[[@as any]]))
  end,
  mode = function(event)
    state.session.mode = event.mode
    state.changed()
  end,
}

---@param event thresh.Event
function M.run(event)
  if effects[event.kind] then
    effects[event.kind](event)
  end
  require("thresh.views.preview").follow(event)
  vim.api.nvim_exec_autocmds("User", { pattern = "ThreshEvent", data = event, modeline = false })
end

return M
