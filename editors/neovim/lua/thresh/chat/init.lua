---The chat's two windows: the transcript, and the input under it.
local attention = require("thresh.attention")
local input = require("thresh.chat.input")
local scratch = require("thresh.scratch")
local state = require("thresh.state")
local view = require("thresh.chat.view")
local api = vim.api

local M = {}

local MIN_WIDTH = 30

require("thresh.editor.windows").track()

---@type integer?
local chat_buffer

---@return integer
local function buffer()
  if not (chat_buffer and api.nvim_buf_is_loaded(chat_buffer)) then
    local options = { filetype = "thresh", modifiable = false, undolevels = -1 }
    chat_buffer = scratch.buffer("chat", options, require("thresh.chat.keys").transcript())
    view.attach(chat_buffer)
  end
  return chat_buffer
end

---@param shown? integer A buffer.
---@return integer? window In this tab page.
local function window_of(shown)
  local window = shown and vim.fn.bufwinid(shown) or -1
  return window ~= -1 and window or nil
end

---@return boolean
function M.is_visible()
  return window_of(chat_buffer) ~= nil
end

---@param window integer
local function close_window(window)
  if api.nvim_win_is_valid(window) and not pcall(api.nvim_win_close, window, true) then
    -- It is the last window, so it gives way to an empty one.
    api.nvim_open_win(api.nvim_create_buf(true, false), true, { split = "left", win = -1 })
    pcall(api.nvim_win_close, window, true)
  end
end

---@param windows integer[]
local function close_together(windows)
  api.nvim_create_autocmd("WinClosed", {
    pattern = vim.tbl_map(tostring, windows),
    once = true,
    callback = vim.schedule_wrap(function()
      vim.iter(windows):each(close_window)
    end),
  })
end

---@return integer
local function wanted_width()
  local width = require("thresh.config").get().chat.width
  return math.floor(width < 1 and math.max(MIN_WIDTH, vim.o.columns * width) or width)
end

---The chat's width is fixed, so a screen that shrinks would take all from the other windows.
local function shrink_to_screen()
  for _, window in ipairs(chat_buffer and vim.fn.win_findbuf(chat_buffer) or {}) do
    if vim.o.columns - api.nvim_win_get_width(window) < math.min(MIN_WIDTH, vim.o.columns - wanted_width()) then
      api.nvim_win_set_width(window, wanted_width())
    end
  end
end

api.nvim_create_autocmd(
  "VimResized",
  { group = api.nvim_create_augroup("thresh.chat.size", {}), callback = shrink_to_screen }
)

local function create_windows()
  local layout = require("thresh.config").get().chat
  local shared = {
    wrap = true,
    linebreak = true,
    breakindent = true,
    cursorline = false,
    winfixwidth = true,
    winfixbuf = true,
    scrolloff = 0,
    signcolumn = "yes:1",
    foldmethod = "manual",
    fillchars = "fold: ,eob: ",
  }
  local above = api.nvim_open_win(buffer(), false, { split = layout.position, win = -1, width = wanted_width() })
  local below = api.nvim_open_win(input.buffer(), false, { split = "below", win = above, height = input.height() })
  scratch.style(
    above,
    vim.tbl_extend("error", shared, {
      winbar = "%{%v:lua.require'thresh.meter'.winbar()%}",
      conceallevel = 2,
      concealcursor = "nc",
      smoothscroll = true,
      foldenable = true,
      foldtext = "",
      statusline = " ",
      foldminlines = 1,
      winhighlight = "Folded:ThreshFolded",
    })
  )
  local input_winbar = "%{%v:lua.require'thresh.chat.input'.winbar()%}"
  scratch.style(
    below,
    vim.tbl_extend("error", shared, { winbar = input_winbar, winfixheight = true, conceallevel = 0 })
  )
  close_together({ above, below })
  view.draw()
  view.fold_all(above)
  view.scroll_to_end(above)
end

function M.close()
  for _, shown in ipairs({ input.buffer(), buffer() }) do
    local window = window_of(shown)
    if window then
      close_window(window)
    end
  end
end

---Opens the chat, and leaves the cursor where it is.
function M.show()
  if not (M.is_visible() and window_of(input.buffer())) then
    M.close()
    create_windows()
  end
end

---Opens the chat at its latest message.
function M.follow()
  M.show()
  view.scroll_to_end(assert(window_of(chat_buffer)))
end

---Opens the chat, with the cursor at the end of the input.
function M.focus()
  M.show()
  api.nvim_set_current_win(assert(window_of(input.buffer())))
  view.scroll_to_end(0)
  vim.cmd("startinsert!")
end

---@type thresh.PermissionParams?
local announced

state.subscribe("thresh.chat", function()
  view.draw_soon()
  if state.question and state.question ~= announced then
    announced = state.question
    attention.question_waits(state.question)
    -- No window can be opened from the command-line window; the meter still shows the question.
    pcall(M.follow)
    view.draw()
  end
end)

return M
