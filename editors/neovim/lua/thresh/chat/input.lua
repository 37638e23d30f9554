---The buffer in which prompts are written.
local format = require("thresh.format")
local scratch = require("thresh.scratch")
local state = require("thresh.state")
local api = vim.api

local M = {}

local MIN_LINES, MAX_LINES = 3, 12

---@type integer?
local input_buffer
---Where the user is in the earlier prompts (0 is the draft), and the draft that they left.
local recalled, draft = 0, ""

---@return integer height With the winbar.
function M.height()
  local window = vim.fn.bufwinid(M.buffer())
  local lines = window ~= -1 and api.nvim_win_text_height(window, {}).all or api.nvim_buf_line_count(M.buffer())
  return math.min(MAX_LINES, math.max(MIN_LINES, lines)) + 1
end

local function fit_window()
  local window = vim.fn.bufwinid(M.buffer())
  if window ~= -1 and api.nvim_win_get_height(window) ~= M.height() then
    api.nvim_win_set_height(window, M.height())
  end
end

---@return integer
function M.buffer()
  if not (input_buffer and api.nvim_buf_is_loaded(input_buffer)) then
    local options = { filetype = "thresh_input", textwidth = 0, completeopt = "menuone,noselect" }
    input_buffer = scratch.buffer("input", options, require("thresh.chat.keys").input())
    pcall(vim.treesitter.start, input_buffer, "markdown")
    api.nvim_create_autocmd({ "TextChanged", "TextChangedI" }, { buffer = input_buffer, callback = fit_window })
    require("thresh.chat.mentions").complete_in(input_buffer)
  end
  return input_buffer
end

---@return string
function M.text()
  return table.concat(api.nvim_buf_get_lines(M.buffer(), 0, -1, true), "\n")
end

---@param text string
local function set(text)
  api.nvim_buf_set_lines(M.buffer(), 0, -1, true, vim.split(text, "\n", { plain = true }))
  fit_window()
end

---Empties the input.
---@return string text
function M.take()
  local text = M.text()
  recalled = 0
  set("")
  return vim.trim(text)
end

---Puts back a prompt that did not reach the model, after whatever the input holds by now.
---@param text string
function M.restore(text)
  local current = vim.trim(M.text())
  if not ("\n" .. current .. "\n"):find("\n" .. text .. "\n", 1, true) then
    set(current == "" and text or current .. "\n\n" .. text)
  end
end

---@param mention string
function M.append(mention)
  local current = M.text()
  local gap = mention:find("\n") and "\n" or " "
  set(current .. (current:find("[^" .. gap .. "\n]$") and gap or "") .. mention .. gap)
end

---Steps through the session's earlier prompts.
---@param step 1|-1 1 goes further back.
function M.recall(step)
  local prompts = require("thresh.chat.transcript").prompts()
  draft = recalled == 0 and M.text() or draft
  recalled = math.max(0, math.min(#prompts, recalled + step))
  set(recalled == 0 and draft or prompts[recalled].text)
end

---Leaves out the last hints in a narrow window.
---@param title string
---@param hints { key: string, label: string }[]
---@param group? string
---@return string
local function fitted_winbar(title, hints, group)
  local room = api.nvim_win_get_width(0) - api.nvim_strwidth(title) - 2
  local fitting = vim.tbl_filter(function(hint)
    room = room - #hint.key - #hint.label - 3
    return room >= 0
  end, hints)
  return scratch.winbar(title, fitting, group)
end

---@return string
function M.winbar()
  local question = state.question
  if question then
    return fitted_winbar("Allow?", require("thresh.permission").choices(question), "ThreshWarning")
  end
  local planning = state.session and state.session.mode == "plan"
  local title = (planning and "Plan" or "Act")
    .. " · "
    .. format.clip(state.usage and state.usage.model or "no model", 24)
  local hints = state.is_busy()
      and { { key = "^C", label = "stop" }, { key = "^S", label = "queue" }, { key = "^G^S", label = "steer" } }
    or { { key = "^S", label = "send" }, { key = "g?", label = "keys" } }
  return fitted_winbar(title, hints, planning and "ThreshWarning" or nil)
end

return M
