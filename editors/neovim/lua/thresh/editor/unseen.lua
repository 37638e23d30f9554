---Loads a file for its language servers alone, and leaves no trace of it.
local api = vim.api

local M = {}

---Diagnostics that come this soon after a file was unloaded are late reports on it, and are dropped.
local LATE_REPORT_MS = 2000

---@class thresh.Loan
---@field holders integer
---@field existed boolean
---@field listed boolean
---@field swapfile boolean
---@field watcher? integer

---@type table<integer, thresh.Loan>
local loans = {}
---@type table<string, integer> By path.
local wiped_at = {}

---@param buffer integer
---@return boolean
function M.holds(buffer)
  return loans[buffer] ~= nil
end

---@param path string
---@return boolean
function M.was_just_wiped(path)
  return wiped_at[path] ~= nil and vim.uv.now() - wiped_at[path] < LATE_REPORT_MS and vim.fn.bufexists(path) == 0
end

---@param buffer integer
local function end_loan(buffer)
  local loan = loans[buffer]
  loans[buffer] = nil
  pcall(api.nvim_del_autocmd, loan.watcher)
  if api.nvim_buf_is_valid(buffer) then
    -- Another Neovim's swap file makes this an error, after the user has been asked.
    pcall(api.nvim_set_option_value, "swapfile", loan.swapfile, { buf = buffer })
  end
end

---@param buffer integer
local function put_back(buffer)
  local loan = loans[buffer]
  if not loan or loan.holders > 0 then
    return
  end
  if vim.fn.getcmdwintype() ~= "" then
    -- No buffer can be deleted while the command-line window is open.
    api.nvim_create_autocmd("CmdwinLeave", {
      once = true,
      callback = function()
        vim.schedule_wrap(put_back)(buffer)
      end,
    })
    return
  end
  if api.nvim_buf_is_valid(buffer) then
    local options = vim.bo[buffer]
    local is_in_use = options.modified or (options.buflisted and not loan.listed) or #vim.fn.win_findbuf(buffer) > 0
    if not is_in_use then
      wiped_at[api.nvim_buf_get_name(buffer)] = not loan.existed and vim.uv.now() or nil
      pcall(api.nvim_buf_delete, buffer, { unload = loan.existed })
    end
  end
  end_loan(buffer)
end

---@param buffer integer
---@param existed boolean
local function load(buffer, existed)
  local options = vim.bo[buffer]
  local loan = { holders = 0, existed = existed, listed = options.buflisted, swapfile = options.swapfile }
  loans[buffer] = loan
  -- A failing autocommand of the user's does not keep the text from being read.
  vim.cmd(("silent! noswapfile keepalt keepjumps call bufload(%d)"):format(buffer))
  loan.listed = loan.listed or options.buflisted
  loan.watcher = api.nvim_create_autocmd("BufWinEnter", {
    buffer = buffer,
    callback = function()
      end_loan(buffer)
    end,
  })
end

---Gives the file's buffer, loaded. One that the user has open, or opens meanwhile, outlives its release.
---@param path string
---@return integer buffer
---@return fun() release
function M.borrow(path)
  local existed = vim.fn.bufexists(path) == 1
  local buffer = vim.fn.bufadd(path)
  if not api.nvim_buf_is_loaded(buffer) then
    load(buffer, existed)
  end
  local loan = loans[buffer] or { holders = 0 }
  loan.holders = loan.holders + 1
  return buffer, function()
    loan.holders = loan.holders - 1
    put_back(buffer)
  end
end

return M
