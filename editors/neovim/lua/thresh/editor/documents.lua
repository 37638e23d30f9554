---Keeps the server's copy of each file buffer of the workspace current.
---
---The plugin sends the document notifications itself. Neovim's own stop for good once a buffer is changed while
---its only server is down, and they put a final newline on a text that has none.
local changes = require("thresh.editor.changes")
local unseen = require("thresh.editor.unseen")
local api = vim.api

local M = {}

local SYNC_DELAY_MS = 100

---@class thresh.Document
---@field uri string
---@field version integer
---@field stamp string What the buffer's text depended on when it was last sent.
---@field sent? thresh.Sent
---@field dirty? boolean
---@field on_disk boolean Whether the file existed when Neovim last read or wrote it.

---@type vim.lsp.Client?
local client
---@type table<integer, thresh.Document>
local documents = {}

M.text = changes.text

---Called once the server has been told of a buffer.
M.on_opened = function() end

---@param buffer integer
---@return string
local function stamp(buffer)
  return api.nvim_buf_get_changedtick(buffer) .. vim.bo[buffer].fileformat .. tostring(vim.bo[buffer].eol)
end

---@param method string
---@param params table
local function notify(method, params)
  if client then
    client:notify(method --[[@as vim.lsp.protocol.Method.ClientToServer.Notification]], params)
  end
end

---@param buffer integer
---@param document thresh.Document
local function sync(buffer, document)
  local dirty, current = vim.bo[buffer].modified, stamp(buffer)
  local function report_dirty()
    if document.dirty ~= dirty then
      document.dirty = dirty
      notify("thresh/bufferState", { uri = document.uri, dirty = dirty })
    end
  end
  -- The flag is raised before the change and lowered after it, so that unsaved text never passes for saved.
  if dirty then
    report_dirty()
  end
  if document.stamp ~= current then
    local change, sent = changes.since(buffer, document.sent)
    document.stamp, document.version, document.sent = current, document.version + 1, sent
    notify("textDocument/didChange", {
      textDocument = { uri = document.uri, version = document.version },
      contentChanges = { change },
    })
  end
  report_dirty()
end

local function flush()
  for buffer, document in pairs(documents) do
    if api.nvim_buf_is_loaded(buffer) then
      sync(buffer, document)
    end
  end
end

local flush_soon = require("thresh.async").coalesce(SYNC_DELAY_MS, flush)

---The path from the workspace's root, or nil for a path outside it.
---@param path string
---@return string?
function M.relative(path)
  local root = client and client.root_dir or vim.fn.getcwd(-1)
  return vim.fs.relpath(root, path) or vim.fs.relpath(vim.fn.resolve(root), vim.fn.resolve(path))
end

---@param buffer integer
---@return boolean
function M.is_file(buffer)
  local name = api.nvim_buf_get_name(buffer)
  return vim.bo[buffer].buftype == ""
    and name ~= ""
    and not name:match("^%a[%w+.-]*://")
    and vim.fn.isdirectory(name) == 0
end

---@param buffer integer
local function close(buffer)
  local document = documents[buffer]
  if not (document and client) then
    return
  end
  documents[buffer] = nil
  notify("textDocument/didClose", { textDocument = { uri = document.uri } })
  if vim.lsp.buf_is_attached(buffer, client.id) then
    vim.lsp.buf_detach_client(buffer, client.id)
  end
end

---@param buffer integer
local function open(buffer)
  if not client or documents[buffer] or not api.nvim_buf_is_loaded(buffer) or unseen.holds(buffer) then
    return
  end
  local name = api.nvim_buf_get_name(buffer)
  if not M.is_file(buffer) or vim.bo[buffer].binary or not M.relative(name) then
    return
  end
  ---@type thresh.Document
  local document =
    { uri = vim.uri_from_fname(name), version = 1, stamp = stamp(buffer), on_disk = vim.uv.fs_stat(name) ~= nil }
  documents[buffer] = document
  notify("textDocument/didOpen", {
    textDocument = { uri = document.uri, version = 1, languageId = vim.bo[buffer].filetype, text = M.text(buffer) },
  })
  sync(buffer, document)
  local function on_change()
    flush_soon()
    return documents[buffer] ~= document
  end
  api.nvim_buf_attach(buffer, false, { on_lines = on_change, on_reload = on_change })
  vim.lsp.buf_attach_client(buffer, client.id)
  M.on_opened()
end

---@param buffer integer
function M.saved(buffer)
  local document = documents[buffer]
  if document then
    document.on_disk = true
    sync(buffer, document)
    notify("textDocument/didSave", { textDocument = { uri = document.uri } })
  end
end

---@param started vim.lsp.Client
function M.start(started)
  client = started
  client.server_capabilities.textDocumentSync = { openClose = false, change = 0 }
  local group = api.nvim_create_augroup("thresh.documents", {})
  ---@param events string[]
  ---@param action fun(buffer: integer)
  local function on(events, action)
    api.nvim_create_autocmd(events, {
      group = group,
      callback = function(event)
        action(event.buf)
      end,
    })
  end
  on({ "BufReadPost", "BufNewFile", "BufFilePost", "BufWritePost", "BufEnter" }, function(buffer)
    -- Other autocommands may still be setting the buffer up, and one that is being read counts as modified.
    vim.schedule_wrap(open)(buffer)
  end)
  on({ "BufUnload", "BufFilePre" }, close)
  on({ "BufWritePost" }, M.saved)
  -- Neovim 0.13 has only the OptionSet below for this.
  if vim.fn.exists("##BufModifiedSet") == 1 then
    on({ "BufModifiedSet" }, flush_soon)
  end
  api.nvim_create_autocmd("OptionSet", { group = group, pattern = { "endofline", "modified" }, callback = flush_soon })
  M.flush()
end

---Sends whatever the server has not been told yet, even of a buffer that was loaded without autocommands.
function M.flush()
  vim.iter(api.nvim_list_bufs()):each(open)
  flush()
end

function M.stop()
  client, documents = nil, {}
  api.nvim_create_augroup("thresh.documents", {})
end

---@return table<integer, thresh.Document>
function M.all()
  return vim.tbl_extend("keep", documents, {})
end

---@param uri string
---@return integer? buffer
function M.find(uri)
  local path = vim.uri_to_fname(uri)
  for _, normalize in ipairs({ vim.fs.normalize, vim.fn.resolve }) do
    for buffer, document in pairs(documents) do
      if normalize(vim.uri_to_fname(document.uri)) == normalize(path) and api.nvim_buf_is_loaded(buffer) then
        return buffer
      end
    end
  end
end

return M
