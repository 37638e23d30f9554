---Where the user was when they pressed a key whose command has to wait for earlier ones.
local documents = require("thresh.editor.documents")
local list = require("thresh.review.list")
local api = vim.api

local M = {}

local namespace = api.nvim_create_namespace("thresh.review.cursors")

---@class thresh.ReviewCursor
---@field entry? thresh.ReviewTarget In the list of changes.
---@field buffer? integer Of a file.
---@field line integer

---@class thresh.HeldCursor
---@field cursor thresh.ReviewCursor
---@field mark? integer Follows the line through edits.

---@type table<thresh.HeldCursor, true>
local holds = {}

---@return thresh.ReviewCursor
function M.now()
  local buffer = documents.is_file(0) and api.nvim_get_current_buf() or nil
  return { entry = list.under_cursor(), buffer = buffer, line = vim.fn.line(".") }
end

---@param held thresh.HeldCursor
local function pin_here(held)
  held.cursor = M.now()
  local buffer = held.cursor.buffer
  held.mark = buffer and api.nvim_buf_set_extmark(buffer, namespace, held.cursor.line - 1, 0, {})
end

---@param held thresh.HeldCursor
---@return thresh.ReviewCursor
local function locate(held)
  local cursor = held.cursor
  if held.mark and api.nvim_buf_is_loaded(cursor.buffer) then
    cursor.line = (api.nvim_buf_get_extmark_by_id(cursor.buffer, namespace, held.mark, {})[1] or cursor.line - 1) + 1
  end
  return cursor
end

---@param held thresh.HeldCursor
local function unpin(held)
  if held.mark and api.nvim_buf_is_loaded(held.cursor.buffer) then
    api.nvim_buf_del_extmark(held.cursor.buffer, namespace, held.mark)
  end
end

---@return fun(): thresh.ReviewCursor release Gives the place, wherever edits have moved it since.
function M.hold()
  local held = {}
  pin_here(held)
  holds[held] = true
  return function()
    holds[held] = nil
    local cursor = locate(held)
    unpin(held)
    return cursor
  end
end

---After a jump, moves the saved cursors of waiting commands there, so that a repeated key acts on the next hunk.
---@param is_left_behind? fun(cursor: thresh.ReviewCursor): boolean Picks among them; all when absent.
function M.bring_along(is_left_behind)
  for held in pairs(holds) do
    if not is_left_behind or is_left_behind(locate(held)) then
      unpin(held)
      pin_here(held)
    end
  end
end

return M
