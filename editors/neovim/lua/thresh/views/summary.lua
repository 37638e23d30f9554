---A previewed summary in a buffer: writing the buffer applies it, and closing it discards it.
local async = require("thresh.async")
local format = require("thresh.format")
local notify = require("thresh.notify")
local scratch = require("thresh.scratch")
local server = require("thresh.server")
local api = vim.api

local LISTED_ENTRIES = 12
local KEEP_DELAY_MS = 300
local namespace = api.nvim_create_namespace("thresh.preview")

---@class thresh.Summary
---@field preview thresh.Preview As the server last had it.
---@field session_id string
---@field buffer integer
---@field private is_leaving? boolean Whether the buffer may go without the preview being discarded.
local Summary = {}
Summary.__index = Summary

---@param preview thresh.Preview
---@param session_id string
---@return thresh.Summary
function Summary.new(preview, session_id)
  local name = vim.fn.bufexists("thresh://summary") == 0 and "summary"
    or ("summary/%s/%d"):format(session_id:sub(-6), preview.previewId)
  local buffer = scratch.buffer(name, { buftype = "acwrite", bufhidden = "wipe", filetype = "markdown" })
  local self = setmetatable({ preview = preview, session_id = session_id, buffer = buffer }, Summary)
  api.nvim_buf_set_lines(buffer, 0, -1, true, vim.split(preview.summary, "\n", { plain = true }))
  -- So that `:q` does not throw away edits from before.
  vim.bo[buffer].modified = preview.edited
  self:list_dropped()
  self:follow_buffer()
  return self
end

---@private
function Summary:follow_buffer()
  local keep_soon = async.coalesce(KEEP_DELAY_MS, function()
    self:keep_edits()
  end)
  ---@param events string|string[]
  ---@param action fun()
  local function on(events, action)
    api.nvim_create_autocmd(events, { buffer = self.buffer, callback = action })
  end
  on("BufWriteCmd", function()
    self:apply()
  end)
  on({ "TextChanged", "TextChangedI" }, function()
    self:list_dropped()
    keep_soon()
  end)
  on("BufUnload", function()
    if vim.v.exiting ~= vim.NIL then
      self:keep_edits()
    elseif not self.is_leaving then
      self:send("thresh/discardCompaction", nil, function() end)
    end
  end)
end

---@private
---@param method string
---@param text? string
---@param callback fun(failure?: { message: string })
function Summary:send(method, text, callback)
  server.send(method, { sessionId = self.session_id, previewId = self.preview.previewId, summary = text }, callback)
end

---@return boolean
function Summary:is_open()
  return api.nvim_buf_is_loaded(self.buffer)
end

---@private
---@return string
function Summary:text()
  return table.concat(api.nvim_buf_get_lines(self.buffer, 0, -1, true), "\n")
end

---@return boolean
function Summary:is_edited()
  return self.preview.edited or self:text() ~= self.preview.summary
end

---@private
function Summary:list_dropped()
  local dropped = self.preview.dropped
  if self.preview.outdated then
    return api.nvim_buf_clear_namespace(self.buffer, namespace, 0, -1)
  end
  local heading = ("The summary replaces %s, the largest first:"):format(format.count(#dropped, "entry", "entries"))
  local lines = { { { "" } }, { { heading, "ThreshMuted" } } }
  table.sort(dropped, function(a, b)
    return a.tokens > b.tokens
  end)
  for _, entry in ipairs(vim.list_slice(dropped, 1, LISTED_ENTRIES)) do
    local text = ("%7s  %-10s %s"):format(format.tokens(entry.tokens), entry.kind, format.clip(entry.label, 80))
    table.insert(lines, { { text, "ThreshMuted" } })
  end
  local last_row = api.nvim_buf_line_count(self.buffer) - 1
  api.nvim_buf_set_extmark(self.buffer, namespace, last_row, 0, { id = 1, virt_lines = lines })
end

---@private
---@return string
function Summary:winbar()
  local discard = { key = ":q!", label = "discard" }
  if self.preview.outdated then
    return scratch.winbar("Outdated summary: it cannot be applied", { discard }, "ThreshWarning")
  end
  return scratch.winbar("Summary: " .. format.resized(self.preview), { { key = ":w", label = "apply" }, discard })
end

---@param enter boolean Whether the cursor goes there.
function Summary:show(enter)
  local beside = require("thresh.editor.windows").editing() or -1
  local window = api.nvim_open_win(self.buffer, enter, { split = "below", win = beside })
  scratch.style(window, { wrap = true, linebreak = true, winbar = self:winbar() })
end

---Takes the preview as the server now lists it, and leaves the buffer's text as it is.
---@param preview thresh.Preview
function Summary:update(preview)
  self.preview = preview
  self:list_dropped()
  for _, window in ipairs(vim.fn.win_findbuf(self.buffer)) do
    api.nvim_set_option_value("winbar", self:winbar(), { win = window, scope = "local" })
  end
end

---Gives the server the edits that it lacks. After a failure, the next call tries again.
---@param on_kept? fun() Called once it has them.
function Summary:keep_edits(on_kept)
  on_kept = on_kept or function() end
  if not self:is_open() then
    return
  end
  local text = self:text()
  if text == self.preview.summary then
    return on_kept()
  end
  self:send("thresh/editCompaction", text, function(failure)
    if not failure then
      self.preview.summary, self.preview.edited = text, true
      on_kept()
    end
  end)
end

---Closes the buffer, and leaves the preview with the server.
function Summary:close()
  self.is_leaving = true
  self:discard()
end

function Summary:discard()
  pcall(api.nvim_buf_delete, self.buffer, { force = true })
end

---@private
function Summary:apply()
  if self.is_leaving then
    return
  end
  local options = vim.bo[self.buffer]
  -- After `:wq` the text must outlive its window, in case the server refuses it.
  self.is_leaving, options.modified, options.bufhidden = true, false, "hide"
  self:send("thresh/applyCompaction", self:text(), function(failure)
    if not failure then
      return self:close()
    end
    notify.error(failure.message)
    if self:is_open() then
      self.is_leaving, options.modified, options.bufhidden = false, true, "wipe"
      if vim.fn.bufwinid(self.buffer) == -1 then
        self:show(true)
      end
    end
  end)
end

return Summary
