---Finds the window in which the user edits, as opposed to the plugin's own.
local documents = require("thresh.editor.documents")
local api = vim.api

local M = {}

---@param window integer
---@return boolean
local function is_for_editing(window)
  return window ~= 0
    and api.nvim_win_get_config(window).relative == ""
    and vim.bo[api.nvim_win_get_buf(window)].buftype == ""
end

---@type integer?
local last_left

---Starts to note which window the user comes from. Going from the chat to its input loses Neovim's own record.
function M.track()
  api.nvim_create_autocmd("WinLeave", {
    group = api.nvim_create_augroup("thresh.windows", {}),
    callback = function()
      local window = api.nvim_get_current_win()
      last_left = is_for_editing(window) and window or last_left
    end,
  })
end

---@return integer?
function M.editing()
  local windows = api.nvim_tabpage_list_wins(0)
  local likeliest = { api.nvim_get_current_win(), vim.list_contains(windows, last_left) and last_left or 0 }
  return vim.iter(vim.list_extend(likeliest, windows)):find(is_for_editing)
end

---@return integer? window The editing window, if it shows a file.
function M.with_file()
  local window = M.editing()
  return window and documents.is_file(api.nvim_win_get_buf(window)) and window or nil
end

---@param path string
---@param line? integer
function M.jump(path, line)
  local window = M.editing()
  if window then
    api.nvim_set_current_win(window)
  end
  local buffer = vim.fn.bufadd(vim.fn.fnamemodify(path, ":."))
  vim.bo[buffer].buflisted = true
  if not window or vim.wo.winfixbuf then
    vim.cmd("topleft vertical sbuffer " .. buffer)
  else
    vim.cmd("normal! m'")
    vim.cmd("hide buffer " .. buffer)
  end
  if line then
    api.nvim_win_set_cursor(0, { math.max(1, math.min(line, api.nvim_buf_line_count(0))), 0 })
    vim.cmd("normal! ^zvzz")
  end
end

return M
