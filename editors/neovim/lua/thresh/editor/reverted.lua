---Brings buffers in line with the files that going back, or a restore, has changed, removed or brought back.
local async = require("thresh.async")
local disk = require("thresh.editor.disk")
local documents = require("thresh.editor.documents")
local api = vim.api

local M = {}

local BATCH_MS = 20

---@type table<string, true>
local paths = {}
---The buffers that were closed with their files, by path: the name of each, and what took its place in each window.
---@type table<string, { name: string, successors: table<integer, integer> }>
local closed = {}

---Deleting a buffer would close its windows too.
---@param buffer integer
---@return table<integer, integer> successors The buffer that each of its windows shows now.
local function close(buffer)
  local successors = {}
  for _, window in ipairs(vim.fn.win_findbuf(buffer)) do
    api.nvim_win_call(window, function()
      local alternate = vim.fn.bufnr("#")
      local has_other = alternate ~= buffer and vim.fn.buflisted(alternate) == 1
      successors[window] = has_other and alternate or api.nvim_create_buf(true, false)
      pcall(api.nvim_win_set_buf, window, successors[window])
    end)
  end
  pcall(api.nvim_buf_delete, buffer, {})
  return successors
end

---@param name string
---@param successors table<integer, integer> A window that has moved on from its successor is left alone.
local function reopen(name, successors)
  local buffer = vim.fn.bufadd(vim.fn.fnamemodify(name, ":."))
  vim.bo[buffer].buflisted = true
  for window, successor in pairs(successors) do
    if api.nvim_win_is_valid(window) and api.nvim_win_get_buf(window) == successor then
      pcall(api.nvim_win_set_buf, window, buffer)
    end
  end
end

---@async
local function catch_up()
  disk.reload_changed()
  local changed = paths
  paths = {}
  for path, was_open in pairs(closed) do
    if changed[path] and vim.uv.fs_stat(was_open.name) then
      closed[path] = nil
      reopen(was_open.name, was_open.successors)
    end
  end
  for buffer in pairs(documents.all()) do
    local name = api.nvim_buf_get_name(buffer)
    local path = documents.relative(name)
    if path and changed[path] and not vim.bo[buffer].modified and not vim.uv.fs_stat(name) then
      closed[path] = { name = name, successors = close(buffer) }
    end
  end
end

local catch_up_soon = async.coalesce(BATCH_MS, function()
  async.run(catch_up)
end)

---@param path string From the workspace's root.
function M.follow(path)
  paths[path] = true
  catch_up_soon()
end

return M
