---A compaction's summary in a buffer: writing the buffer applies it, and closing it discards it.
local async = require("thresh.async")
local format = require("thresh.format")
local notify = require("thresh.notify")
local scratch = require("thresh.scratch")
local server = require("thresh.server")
local session = require("thresh.session")
local state = require("thresh.state")
local api = vim.api

local M = {}

local LISTED_ENTRIES = 12
local namespace = api.nvim_create_namespace("thresh.preview")

---@type fun()?
local cancel_request

---Stops waiting for a summary that is still being written.
function M.cancel()
  if cancel_request then
    cancel_request()
  end
end

---@param buffer integer
---@param dropped thresh.Entry[]
local function list_dropped(buffer, dropped)
  local heading = ("The summary replaces %s, the largest first:"):format(format.count(#dropped, "entry", "entries"))
  local lines = { { { "" } }, { { heading, "ThreshMuted" } } }
  table.sort(dropped, function(a, b)
    return a.tokens > b.tokens
  end)
  for _, entry in ipairs(vim.list_slice(dropped, 1, LISTED_ENTRIES)) do
    local text = ("%7s  %-10s %s"):format(format.tokens(entry.tokens), entry.kind, format.clip(entry.label, 80))
    table.insert(lines, { { text, "ThreshMuted" } })
  end
  api.nvim_buf_set_extmark(buffer, namespace, api.nvim_buf_line_count(buffer) - 1, 0, { id = 1, virt_lines = lines })
end

---@param buffer integer
---@param preview thresh.Preview
local function show(buffer, preview)
  local window =
    api.nvim_open_win(buffer, true, { split = "below", win = require("thresh.editor.windows").editing() or -1 })
  local hints = { { key = ":w", label = "apply" }, { key = ":q!", label = "discard" } }
  scratch.style(
    window,
    { wrap = true, linebreak = true, winbar = scratch.winbar("Summary: " .. format.resized(preview), hints) }
  )
end

---@param preview thresh.Preview
---@param session_id string
local function edit(preview, session_id)
  local buffer = scratch.buffer("summary", { buftype = "acwrite", bufhidden = "wipe", filetype = "markdown" })
  api.nvim_buf_set_lines(buffer, 0, -1, true, format.lines(preview.summary))
  vim.bo[buffer].modified = false
  list_dropped(buffer, preview.dropped)
  local written = false

  local function apply()
    if written then
      return
    end
    -- After `:wq` the text must outlive its window, in case the server refuses it.
    written, vim.bo[buffer].modified, vim.bo[buffer].bufhidden = true, false, "hide"
    local summary = table.concat(api.nvim_buf_get_lines(buffer, 0, -1, true), "\n")
    local params = { sessionId = session_id, previewId = preview.previewId, summary = summary }
    server.send("thresh/applyCompaction", params, function(failure)
      if not failure then
        pcall(api.nvim_buf_delete, buffer, { force = true })
        return
      end
      notify.error(failure.message)
      if api.nvim_buf_is_loaded(buffer) then
        written, vim.bo[buffer].modified, vim.bo[buffer].bufhidden = false, true, "wipe"
        if vim.fn.bufwinid(buffer) == -1 then
          show(buffer, preview)
        end
      end
    end)
  end

  local function discard()
    if not written then
      server.send("thresh/discardCompaction", { sessionId = session_id, previewId = preview.previewId }, function() end)
    end
  end

  api.nvim_create_autocmd("BufWriteCmd", { buffer = buffer, callback = apply })
  api.nvim_create_autocmd("BufUnload", { buffer = buffer, callback = discard })
  api.nvim_create_autocmd({ "TextChanged", "TextChangedI" }, {
    buffer = buffer,
    callback = function()
      list_dropped(buffer, preview.dropped)
    end,
  })
  -- The summary comes after a wait; keys meant for a file must not land in it.
  local typing_in = vim.fn.mode() ~= "n" and api.nvim_get_current_win()
  show(buffer, preview)
  if typing_in then
    api.nvim_set_current_win(typing_in)
  end
end

---@async
---@param focus? string
function M.open(focus)
  session.ensure()
  M.cancel()
  local session_id = state.session.sessionId
  notify.brief("writing the summary. :Thresh cancel stops it.")
  local failure, preview = async.await(function(done)
    cancel_request = server.send("thresh/previewCompaction", { sessionId = session_id, focus = focus }, done)
  end)
  if failure then
    async.fail(failure.message)
  elseif preview then
    vim.cmd.echo('""')
    edit(preview, session_id)
  end
end

return M
