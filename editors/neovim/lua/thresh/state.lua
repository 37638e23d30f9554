---What the meter and the windows show. Loading this starts nothing.
---@class thresh.State
---@field session? thresh.SessionInfo
---@field usage? thresh.Usage
---@field question? thresh.PermissionParams The permission that is being asked for.
local M = {}

---Tells everything that draws the state, the user's own autocommands included.
function M.changed()
  vim.api.nvim_exec_autocmds("User", { pattern = "ThreshUpdate", modeline = false })
end

---@param group string An autocommand group that holds only this listener.
---@param listener fun()
function M.subscribe(group, listener)
  vim.api.nvim_create_autocmd("User", {
    pattern = "ThreshUpdate",
    group = vim.api.nvim_create_augroup(group, {}),
    callback = function()
      listener()
    end,
  })
end

---@return boolean
function M.is_busy()
  return M.usage ~= nil and M.usage.activity ~= "idle"
end

---@return boolean
function M.offers_plan()
  return M.usage ~= nil and M.usage.planReady and not M.is_busy()
end

---@return thresh.Todo[]
function M.todos()
  return M.usage and M.usage.todos or {}
end

---@return thresh.Job[]
function M.jobs()
  return M.usage and M.usage.jobs or {}
end

---@return thresh.ServerStatus[]
function M.servers()
  return M.usage and M.usage.servers or {}
end

return M
