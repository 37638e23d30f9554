---Brings buffers in line with the files that a revert has restored or removed.
local async = require("thresh.async")
local disk = require("thresh.editor.disk")
local documents = require("thresh.editor.documents")
local api = vim.api

local M = {}

local BATCH_MS = 20

---@type table<string, true>
local paths = {}

---Deleting a buffer would close its windows too.
---@param buffer integer
local function close(buffer)
  for _, window in ipairs(vim.fn.win_findbuf(buffer)) do
    api.nvim_win_call(window, function()
      local alternate = vim.fn.bufnr("#")
      local has_other = alternate ~= buffer and vim.fn.buflisted(alternate) == 1
      pcall(api.nvim_win_set_buf, window, has_other and alternate or api.nvim_create_buf(true, false))
    end)
  end
  pcall(api.nvim_buf_delete, buffer, {})
end

---@async
local function catch_up()
  disk.reload_changed()
  local reverted = paths
  paths = {}
  for buffer in pairs(documents.all()) do
    local name = api.nvim_buf_get_name(buffer)
    if reverted[documents.relative(name)] and not vim.bo[buffer].modified and not vim.uv.fs_stat(name) then
      close(buffer)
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
