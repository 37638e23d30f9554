---Answers `thresh/applyEdit`.
local disk = require("thresh.editor.disk")
local documents = require("thresh.editor.documents")
local api = vim.api

local M = {}

---@param text string
---@return string
local function with_line_feeds(text)
  return (text:gsub("\r\n?", "\n"))
end

---Makes a function from an LSP position to a row and a byte column. A carriage return inside a line of the buffer
---ends a line for LSP, so the two can count lines differently.
---@param lines string[]
---@return fun(position: lsp.Position): integer, integer
local function position_finder(lines)
  local pieces = {}
  for row, line in ipairs(lines) do
    local column = 0
    for piece in vim.gsplit(row < #lines and line:gsub("\r$", "") or line, "\r", { plain = true }) do
      table.insert(pieces, { row = row - 1, column = column, text = piece })
      column = column + #piece + 1
    end
  end
  return function(position)
    local piece = pieces[position.line + 1]
    if not piece then
      return #lines - 1, #lines[#lines]
    end
    return piece.row, piece.column + vim.str_byteindex(piece.text, "utf-16", position.character, false)
  end
end

---@param buffer integer
local function close_undo_step(buffer)
  api.nvim_buf_call(buffer, function()
    vim.cmd("let &l:undolevels = &l:undolevels")
  end)
end

---`vim.lsp.util.apply_text_edits` is no use here: it guesses at the final newline.
---@param buffer integer
---@param edits lsp.TextEdit[] In order.
local function apply(buffer, edits)
  local options = vim.bo[buffer]
  local lines = api.nvim_buf_get_lines(buffer, 0, -1, true)
  local last_row = #lines - 1
  if options.eol then
    table.insert(lines, "")
  end
  local find = position_finder(lines)
  -- An edit near the end may add or remove the final newline, which stands in as an empty line meanwhile.
  local reaches_end = find(edits[#edits].range["end"]) == #lines - 1

  close_undo_step(buffer)
  if reaches_end and options.eol then
    api.nvim_buf_set_lines(buffer, last_row + 1, last_row + 1, true, { "" })
  end
  for index = #edits, 1, -1 do
    local edit = edits[index]
    local start_row, start_column = find(edit.range.start)
    local end_row, end_column = find(edit.range["end"])
    local text = options.fileformat == "unix" and edit.newText or with_line_feeds(edit.newText)
    api.nvim_buf_set_text(buffer, start_row, start_column, end_row, end_column, vim.split(text, "\n", { plain = true }))
  end
  if reaches_end then
    options.eol = api.nvim_buf_line_count(buffer) > 1 and api.nvim_buf_get_lines(buffer, -2, -1, true)[1] == ""
    if options.eol then
      api.nvim_buf_set_lines(buffer, -2, -1, true, {})
    end
  end
  close_undo_step(buffer)
end

---@param buffer integer
---@param params thresh.ApplyEdit
---@return string?
local function refusal(buffer, params)
  local options = vim.bo[buffer]
  if with_line_feeds(documents.text(buffer)) ~= with_line_feeds(params.expectedText) then
    return "the buffer has changed"
  elseif params.reload and options.modified then
    return "the buffer has unsaved changes"
  elseif #params.edits > 0 and (options.readonly or not options.modifiable) then
    return "the buffer is read-only"
  end
end

---@param params thresh.ApplyEdit
---@return { applied: boolean, text: string, saved: boolean, reason?: string }
function M.handle(params)
  local buffer = documents.find(params.uri)
  if not buffer then
    return { applied = false, text = "", saved = false, reason = "the buffer is no longer open" }
  end
  local reason = refusal(buffer, params)
  local applied, saved = reason == nil, false
  if applied then
    local had_unsaved_changes = vim.bo[buffer].modified
    if params.reload then
      disk.reload(buffer)
    end
    if #params.edits > 0 then
      apply(buffer, params.edits)
    end
    if params.save and had_unsaved_changes then
      reason = "the buffer has unsaved changes"
    elseif params.save then
      saved, reason = disk.save(buffer)
    end
  end
  documents.flush()
  return { applied = applied, text = documents.text(buffer), saved = saved, reason = reason }
end

return M
