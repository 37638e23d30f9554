---Going through the agent's changes, and keeping them or taking them back.
local async = require("thresh.async")
local documents = require("thresh.editor.documents")
local format = require("thresh.format")
local list = require("thresh.review.list")
local marks = require("thresh.review.marks")
local notify = require("thresh.notify")
local pending = require("thresh.review.pending")
local session = require("thresh.session")
local state = require("thresh.state")
local windows = require("thresh.editor.windows")
local api = vim.api

local M = {}

local NOTHING = "nothing is left to review."
local HELD_CURSORS = api.nvim_create_namespace("thresh.review.cursors")

---@alias thresh.ReviewTarget { path?: string, hunkId?: string }
---@alias thresh.Verdict async fun(target: thresh.ReviewTarget): boolean Whether all of it was carried out.

---A repeated key must start from where the one before it has led.
local in_turn = async.serializer()
local jumps_waiting = 0

---A new session would have nothing to review.
---@async
local function resume_if_none()
  local latest = not state.session and session.list()[1]
  if latest then
    session.switch(latest.sessionId)
  elseif not state.session then
    async.fail(NOTHING)
  end
end

---@async
---@param path? string
---@return thresh.PendingChanges
local function fetch(path)
  return session.request("thresh/pendingChanges", { path = path })
end

---@async
function M.open_list()
  resume_if_none()
  local changes = fetch()
  if #changes.files == 0 then
    return notify.brief(NOTHING)
  end
  list.open(changes)
end

---@async
---@param direction { backwards: boolean }
local function jump(direction)
  resume_if_none()
  local window = windows.with_file()
  local place = session.request("thresh/nextChange", {
    uri = window and vim.uri_from_bufnr(api.nvim_win_get_buf(window)),
    line = window and vim.fn.line(".", window) - 1,
    backwards = direction.backwards,
  }).place
  if not place then
    -- Files without hunks may be left.
    return M.open_list()
  end
  local open = documents.find(place.uri)
  windows.jump(open and api.nvim_buf_get_name(open) or vim.uri_to_fname(place.uri), place.line + 1)
  notify.brief(("change %d of %d"):format(place.number, place.total))
end

---@async
---@param direction { backwards: boolean }
function M.go(direction)
  jumps_waiting = jumps_waiting + 1
  ---@async
  in_turn(function()
    local ok, failure = pcall(jump, direction)
    jumps_waiting = jumps_waiting - 1
    if not ok then
      error(failure, 0)
    end
  end)
end

---@async
---@type thresh.Verdict
local function keep(target)
  session.request("thresh/keep", target)
  return true
end

---@async
---@type thresh.Verdict
local function take_back(target)
  local result = session.request("thresh/takeBack", target)
  vim.iter(result.reverted):each(require("thresh.editor.reverted").follow)
  require("thresh.views.changes").report_conflicts(result.conflicts)
  return #result.conflicts == 0
end

---@class thresh.ReviewCursor
---@field entry? thresh.ReviewTarget In the list of changes.
---@field buffer? integer Of a file.
---@field line integer

---@return thresh.ReviewCursor
local function cursor_now()
  local buffer = documents.is_file(0) and api.nvim_get_current_buf() or nil
  return { entry = list.under_cursor(), buffer = buffer, line = vim.fn.line(".") }
end

---@return fun(): thresh.ReviewCursor release Gives the place, wherever edits have moved it since.
local function hold_cursor()
  local cursor = cursor_now()
  local buffer = cursor.buffer
  local mark = buffer and api.nvim_buf_set_extmark(buffer, HELD_CURSORS, cursor.line - 1, 0, {})
  return function()
    if buffer and mark and api.nvim_buf_is_loaded(buffer) then
      cursor.line = (api.nvim_buf_get_extmark_by_id(buffer, HELD_CURSORS, mark, {})[1] or cursor.line - 1) + 1
      api.nvim_buf_del_extmark(buffer, HELD_CURSORS, mark)
    end
    return cursor
  end
end

---@param cursor thresh.ReviewCursor
---@return integer buffer
local function file_at(cursor)
  if not cursor.buffer then
    async.fail("the cursor is not in a file. Name one, or say `all`.")
  end
  return cursor.buffer
end

---@async
---@param buffer integer
---@param first integer
---@param last integer
---@return thresh.Hunk? hunk The last that touches those lines.
local function hunk_within(buffer, first, last)
  local before = api.nvim_buf_get_changedtick(buffer)
  local file = fetch(vim.uri_from_bufnr(buffer)).files[1]
  local is_of_disk = file and not file.version and documents.all()[buffer]
  if is_of_disk or api.nvim_buf_get_changedtick(buffer) ~= before then
    async.fail("the file has changed. Look at it again.")
  end
  return vim.iter(file and file.hunks or {}):rfind(function(hunk)
    local from, to = marks.span(hunk, buffer)
    return from <= last and to >= first
  end)
end

---Goes upwards, so that taking one back does not move the others.
---@async
---@param verdict thresh.Verdict
---@param buffer integer
---@param lines thresh.Lines
---@return boolean done
local function judge_lines(verdict, buffer, lines)
  local hunk = hunk_within(buffer, lines.first, lines.last)
  if not hunk then
    async.fail("there is no change to review here. :Thresh next goes to one.")
  end
  while hunk do
    local above = marks.span(hunk, buffer) - 1
    if not verdict({ path = vim.uri_from_bufnr(buffer), hunkId = hunk.id }) then
      return false
    end
    hunk = above >= lines.first and hunk_within(buffer, lines.first, above) or nil
  end
  return true
end

---@async
---@param verdict thresh.Verdict
---@param call thresh.Call
---@param cursor thresh.ReviewCursor
---@return boolean done
local function judge(verdict, call, cursor)
  local entry, line = cursor.entry, cursor.line
  if not call.text then
    if entry then
      return verdict(entry)
    end
    return judge_lines(verdict, file_at(cursor), call.lines or { first = line, last = line })
  end
  local path
  if call.text == "file" then
    path = entry and entry.path or vim.uri_from_bufnr(file_at(cursor))
  elseif call.text ~= "all" then
    path = call.text
  end
  if #fetch(path).files == 0 then
    async.fail(path and "that file has no change to review." or NOTHING)
  end
  return verdict({ path = path })
end

---@async
---@return string
local function what_is_left()
  local changes, count = fetch(), 0
  for _, file in ipairs(changes.files) do
    count = count + math.max(1, #file.hunks)
  end
  return count == 0 and "Nothing is left to review."
    or ("%s%s left."):format(changes.more and "Over " or "", format.count(count, "change"))
end

---@param verdict thresh.Verdict
---@param report string
---@return async fun(call: thresh.Call)
local function command(verdict, report)
  ---@async
  return function(call)
    if not state.session then
      async.fail("no session is open. :Thresh review shows the changes of the last one.")
    end
    -- The user may move on before the turn comes. Only behind a jump do they mean the place that it leads to.
    local find_cursor = jumps_waiting == 0 and hold_cursor() or cursor_now
    ---@async
    in_turn(function()
      local ok, outcome = pcall(judge, verdict, call, find_cursor())
      pending.refresh()
      if not ok then
        error(outcome, 0)
      elseif outcome then
        notify.brief(report .. " " .. what_is_left())
      end
    end)
  end
end

M.keep = command(keep, "kept.")
M.take_back = command(take_back, "taken back.")

return M
