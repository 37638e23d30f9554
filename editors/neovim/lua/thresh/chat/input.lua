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
---What the buffer held when it was last unloaded.
local unloaded = ""
---@type string[]
local attached = {}
local namespace = api.nvim_create_namespace("thresh.input")

local change_listener = function() end

---@param listener fun() Called when the user has changed the text.
function M.on_change(listener)
  change_listener = listener
end

---@return integer height With the winbar.
function M.height()
  local window = vim.fn.bufwinid(M.buffer())
  local lines = window ~= -1 and api.nvim_win_text_height(window, {}).all
    or api.nvim_buf_line_count(M.buffer()) + #attached
  return math.min(MAX_LINES, math.max(MIN_LINES, lines)) + 1
end

local function redraw()
  local lines = vim.tbl_map(function(label)
    return { { "+ " .. label, "ThreshMuted" } }
  end, attached)
  api.nvim_buf_set_extmark(
    M.buffer(),
    namespace,
    api.nvim_buf_line_count(M.buffer()) - 1,
    0,
    { id = 1, virt_lines = lines }
  )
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
    api.nvim_buf_set_lines(input_buffer, 0, -1, true, vim.split(unloaded, "\n", { plain = true }))
    api.nvim_create_autocmd({ "TextChanged", "TextChangedI" }, {
      buffer = input_buffer,
      callback = function()
        change_listener()
        redraw()
      end,
    })
    api.nvim_create_autocmd("BufUnload", {
      buffer = input_buffer,
      callback = function()
        unloaded = M.text()
      end,
    })
    require("thresh.chat.completion").attach(input_buffer)
    redraw()
  end
  return input_buffer
end

---@return string
function M.text()
  return table.concat(api.nvim_buf_get_lines(M.buffer(), 0, -1, true), "\n")
end

---Leaves alone the last lines if they are the same, and so a cursor that is typing in them.
---@param text string
local function set(text)
  local old, new = api.nvim_buf_get_lines(M.buffer(), 0, -1, true), vim.split(text, "\n", { plain = true })
  local same = 0
  while same < math.min(#old, #new) and old[#old - same] == new[#new - same] do
    same = same + 1
  end
  api.nvim_buf_set_lines(M.buffer(), 0, #old - same, true, vim.list_slice(new, 1, #new - same))
  for _, window in ipairs(same == 0 and vim.fn.win_findbuf(M.buffer()) or {}) do
    api.nvim_win_set_cursor(window, { #new, #new[#new] })
  end
  redraw()
  for _, window in ipairs(vim.fn.win_findbuf(M.buffer())) do
    -- The window has scrolled for lines that fit now that it has grown.
    api.nvim_win_call(window, function()
      vim.fn.winrestview({ topline = 1 })
    end)
  end
end

---The text that the user is writing, even while an earlier prompt is shown in its place.
---@return string
function M.draft()
  return recalled == 0 and M.text() or draft
end

---@param text string
function M.set_draft(text)
  if recalled == 0 then
    set(text)
  else
    draft = text
  end
end

---Lists, under the text, the attachments that it does not mention.
---@param labels string[]
function M.show_attached(labels)
  attached = labels
  redraw()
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

---Goes back to the draft.
---@return boolean was_recalling
function M.stop_recalling()
  if recalled == 0 then
    return false
  end
  recalled = 0
  set(draft)
  return true
end

---Leaves out the last hints in a narrow window.
---@param title string
---@param hints { key: string, label: string }[]
---@param group? string
---@return string
local function fitted_winbar(title, hints, group)
  local available = api.nvim_win_get_width(0) - api.nvim_strwidth(title) - 2
  local fitting = vim.tbl_filter(function(hint)
    available = available - #hint.key - #hint.label - 3
    return available >= 0
  end, hints)
  return scratch.winbar(title, fitting, group)
end

---@return string
function M.winbar()
  local question = state.question
  if question then
    local offers = require("thresh.choices").briefly(question)
    return fitted_winbar(offers[1].label:gsub("^%l", string.upper) .. "?", offers, "ThreshWarning")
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
