---Starts a language server in a way that lets it be killed. Neovim only ever asks one to end.
local M = {}

---@return integer[]
local function children()
  return vim.api.nvim_get_proc_children(vim.uv.os_getpid())
end

---@param command string[]
---@param dispatchers vim.lsp.rpc.Dispatchers
---@param directory string
---@return vim.lsp.rpc.PublicClient rpc
---@return fun() kill Not to be called once the process has ended.
function M.start(command, dispatchers, directory)
  local before = children()
  local rpc = vim.lsp.rpc.start(command, dispatchers, { cwd = directory })
  -- Neovim does not give the id of the process.
  local id = vim.iter(children()):find(function(child)
    return not vim.list_contains(before, child)
  end)
  return rpc,
    function()
      -- The whole group, since the command may be a wrapper. Windows has none, and there `terminate` kills.
      if not (id and vim.uv.kill(-id, "sigkill")) then
        rpc.terminate()
      end
    end
end

return M
