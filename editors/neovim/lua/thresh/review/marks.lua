---Draws the hunks of one buffer.
local keys = require("thresh.review.keys")
local scratch = require("thresh.scratch")
local api = vim.api

local M = {}

---Under diagnostics' signs and syntax colours, over the signs of git plugins.
local PRIORITY = 8
---A minified line would fill many screens.
local MOST_ROWS = 20
local MIN_WIDTH = 20

local namespace = api.nvim_create_namespace("thresh.review")
local hint_namespace = api.nvim_create_namespace("thresh.review.hint")
local group = api.nvim_create_augroup("thresh.review.marks", {})

---The hunks that are drawn, by buffer.
---@type table<integer, thresh.PendingHunk[]>
local drawn = {}
---Each buffer's `changedtick` when it was drawn.
---@type table<integer, integer>
local drawn_at = {}

---The lines on which the cursor is at the hunk, from 1. One that only removes has the line next to the gap.
---@param hunk thresh.PendingHunk
---@param buffer integer
---@return integer first
---@return integer last
function M.span(hunk, buffer)
  local last_line = api.nvim_buf_line_count(buffer)
  return math.min(hunk.line + 1, last_line), math.min(hunk.line + math.max(1, hunk.count), last_line)
end

---Neovim does not wrap virtual lines.
---@param line string
---@param width integer
---@return string[]
local function wrapped(line, width)
  if #line <= width and not line:find("%c") then
    return { line }
  end
  local rows, row = {}, ""
  for character in line:gmatch(".[\128-\191]*") do
    if row ~= "" and vim.fn.strdisplaywidth(row .. character) > width then
      table.insert(rows, row)
      row = ""
    end
    if #rows == MOST_ROWS then
      return vim.list_extend(rows, { "…" })
    end
    row = row .. character
  end
  table.insert(rows, row)
  return rows
end

---@param buffer integer
---@return integer? width Of the narrowest window that shows the buffer with 'wrap'.
local function wrap_width(buffer)
  local narrowest
  for _, window in ipairs(vim.fn.win_findbuf(buffer)) do
    if vim.wo[window].wrap then
      local width = api.nvim_win_get_width(window) - vim.fn.getwininfo(window)[1].textoff
      narrowest = math.min(width, narrowest or width)
    end
  end
  return narrowest and math.max(MIN_WIDTH, narrowest)
end

---@param removed string[]
---@param width? integer
---@return thresh.Chunk[][]
local function virtual_lines(removed, width)
  local lines, filler = {}, { (" "):rep(vim.o.columns), "ThreshReviewRemoved" }
  for _, line in ipairs(removed) do
    -- As in a buffer, a line feed stands for NUL.
    local text = line:gsub("%z", "\n")
    for _, row in ipairs(width and wrapped(text, width) or { text }) do
      table.insert(lines, { { row, "ThreshReviewRemoved" }, filler })
    end
  end
  return lines
end

---Neovim scrolls to virtual lines above the first line only when told to.
---@param window integer
local function reveal_top(window)
  api.nvim_win_call(window, function()
    local view = vim.fn.winsaveview()
    if view.topline > 1 then
      return
    end
    local hidden = api.nvim_win_text_height(0, { start_row = 0, end_row = 0 }).fill - view.topfill
    local available = vim.fn.winheight(0) - vim.fn.winline()
    if hidden > 0 and available > 0 then
      vim.fn.winrestview({ topfill = view.topfill + math.min(hidden, available) })
    end
  end)
end

---Nor does it scroll to those under the last line, when the cursor gets there.
---@param hunk thresh.PendingHunk The last of the current buffer.
local function reveal_end(hunk)
  local last_line = vim.fn.line("$")
  if hunk.line < last_line or vim.fn.line(".") < last_line then
    return
  end
  local wanted = math.min(#hunk.removed, math.floor(vim.fn.winheight(0) / 2))
  local missing = wanted - (vim.fn.winheight(0) - vim.fn.winline())
  if missing > 0 then
    vim.fn.winrestview({ topline = math.min(last_line, vim.fn.line("w0") + missing) })
  end
end

---Names the keys beside the hunk that has the cursor.
---@param buffer integer
local function draw_hint(buffer)
  api.nvim_buf_clear_namespace(buffer, hint_namespace, 0, -1)
  if buffer ~= api.nvim_get_current_buf() or vim.fn.mode():find("^[iR]") then
    return
  end
  local line = vim.fn.line(".")
  for _, hunk in ipairs(drawn[buffer] or {}) do
    local first, last = M.span(hunk, buffer)
    if first <= line and line <= last then
      local hints = vim.list_extend({ { "  " } }, scratch.hints(keys.hints()))
      api.nvim_buf_set_extmark(buffer, hint_namespace, first - 1, 0, { virt_text = hints, hl_mode = "combine" })
      return
    end
  end
end

---@param buffer integer
---@param hunk thresh.PendingHunk
local function mark_lines(buffer, hunk)
  local first, last = M.span(hunk, buffer)
  local gap_sign = hunk.line < first and "‾" or "_"
  api.nvim_buf_set_extmark(buffer, namespace, first - 1, 0, {
    end_row = last - 1,
    sign_text = hunk.count > 0 and "▎" or gap_sign,
    sign_hl_group = hunk.count > 0 and "ThreshAdded" or "ThreshRemoved",
    priority = PRIORITY,
  })
  if hunk.count > 0 then
    local options = { end_row = last, hl_group = "ThreshReviewAdded", hl_eol = true, priority = PRIORITY }
    api.nvim_buf_set_extmark(buffer, namespace, first - 1, 0, options)
  end
end

---@param buffer integer
---@param hunk thresh.PendingHunk
---@param width? integer
local function show_removed(buffer, hunk, width)
  api.nvim_buf_set_extmark(buffer, namespace, M.span(hunk, buffer) - 1, 0, {
    virt_lines = virtual_lines(hunk.removed, width),
    virt_lines_above = hunk.line < api.nvim_buf_line_count(buffer),
    virt_lines_overflow = "scroll",
  })
end

---@param buffer integer
function M.clear(buffer)
  if drawn[buffer] and api.nvim_buf_is_valid(buffer) then
    api.nvim_buf_clear_namespace(buffer, namespace, 0, -1)
    api.nvim_buf_clear_namespace(buffer, hint_namespace, 0, -1)
  end
  drawn[buffer] = nil
end

function M.clear_all()
  vim.iter(vim.tbl_keys(drawn)):each(M.clear)
end

---@param buffer integer
---@param hunks thresh.PendingHunk[]
---@return boolean
function M.are_drawn(buffer, hunks)
  return drawn[buffer] == hunks
end

---@param buffer integer
---@param hunks thresh.PendingHunk[] Of the buffer's text as it is now.
function M.draw(buffer, hunks)
  if #hunks == 0 then
    return M.clear(buffer)
  end
  drawn[buffer], drawn_at[buffer] = hunks, api.nvim_buf_get_changedtick(buffer)
  api.nvim_buf_clear_namespace(buffer, namespace, 0, -1)
  for _, hunk in ipairs(hunks) do
    mark_lines(buffer, hunk)
  end
  -- The signs may have opened a column.
  local width = wrap_width(buffer)
  for _, hunk in ipairs(hunks) do
    show_removed(buffer, hunk, width)
  end
  draw_hint(buffer)
  vim.iter(vim.fn.win_findbuf(buffer)):each(reveal_top)
end

api.nvim_create_autocmd({ "CursorMoved", "ModeChanged" }, {
  group = group,
  callback = function()
    local hunks = drawn[api.nvim_get_current_buf()]
    if hunks then
      draw_hint(api.nvim_get_current_buf())
      reveal_end(hunks[#hunks])
      reveal_top(api.nvim_get_current_win())
    end
  end,
})

api.nvim_create_autocmd("BufLeave", {
  group = group,
  callback = function(call)
    api.nvim_buf_clear_namespace(call.buf, hint_namespace, 0, -1)
  end,
})

api.nvim_create_autocmd("BufUnload", {
  group = group,
  callback = function(call)
    M.clear(call.buf)
    keys.detach(call.buf)
  end,
})

local function fit_to_windows()
  for buffer, hunks in pairs(drawn) do
    -- The hunks of a buffer that has changed since are about to be replaced.
    if #vim.fn.win_findbuf(buffer) > 0 and drawn_at[buffer] == api.nvim_buf_get_changedtick(buffer) then
      M.draw(buffer, hunks)
    end
  end
end

local fit_soon = require("thresh.async").coalesce(0, fit_to_windows)
api.nvim_create_autocmd({ "WinResized", "BufWinEnter" }, { group = group, callback = fit_soon })
api.nvim_create_autocmd("OptionSet", { group = group, pattern = "wrap", callback = fit_soon })

return M
