---Waits for the language servers of a buffer to attach and initialize.
local async = require("thresh.async")
local peers = require("thresh.peers")

local M = {}

---For autocommands that start a server a moment after the file is read.
local GRACE_MS = 30
local ATTACH_LIMIT_MS = 2000
local INITIALIZE_LIMIT_MS = 5000

---Configurations that once did not attach in time, as in a project of another kind. They are not waited for again.
---@type table<string, true>
local declined = {}

---A configuration whose `root_dir` is a function starts its server whenever that calls back. Others do so at once.
---@param buffer integer
---@return string[] names
local function yet_to_attach(buffer)
  local attached = {}
  for _, client in ipairs(peers.list(buffer)) do
    attached[client.name], declined[client.name] = true, nil
  end
  return vim.tbl_filter(function(name)
    local config = vim.lsp.config[name] or {}
    return not (attached[name] or declined[name])
      and type(config.root_dir) == "function"
      and (not config.filetypes or vim.list_contains(config.filetypes, vim.bo[buffer].filetype))
  end, vim.tbl_keys(vim.tbl_get(vim.lsp, "_enabled_configs") or {}))
end

---@async
---@param buffer integer One that has just been loaded.
---@param is_cancelled fun(): boolean
function M.await_attached(buffer, is_cancelled)
  async.wait_until(GRACE_MS, is_cancelled)
  local in_time = async.wait_until(ATTACH_LIMIT_MS, function()
    return is_cancelled() or #yet_to_attach(buffer) == 0
  end)
  for _, name in ipairs(in_time and {} or yet_to_attach(buffer)) do
    declined[name] = true
  end
end

---@async
---@param buffer? integer
---@param is_cancelled fun(): boolean
function M.await_initialized(buffer, is_cancelled)
  async.wait_until(INITIALIZE_LIMIT_MS, function()
    return is_cancelled()
      or vim.iter(peers.list(buffer)):all(function(client)
        return client.initialized == true
      end)
  end)
end

return M
