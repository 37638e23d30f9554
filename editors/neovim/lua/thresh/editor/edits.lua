---Answers `thresh/applyEdit` and `thresh/saveVariant`.
local changes = require("thresh.editor.changes")
local disk = require("thresh.editor.disk")
local documents = require("thresh.editor.documents")
local api = vim.api

local M = {}

local NOT_OPEN = { applied = false, text = "", saved = false, reason = "the buffer is no longer open" }

---@param text string
---@return string
local function with_line_feeds(text)
  return (text:gsub("\r\n?", "\n"))
end

---Makes a function from an LSP position to a row and a byte column. A carriage return inside a line of the buffer
---ends a line for LSP, so the two can count lines differently.
---@param lines string[]
---@return fun(position: thresh.Position): integer, integer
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

---Neovim's undo leaves 'endofline' alone. This turns it back when the latest change is undone, and again on redo.
---@param buffer integer
local function tie_final_newline_to_undo(buffer)
  local change, after = vim.fn.undotree(buffer).seq_cur, vim.bo[buffer].eol
  ---While the change is undone: the last one that can be redone after it. Later ones are on another branch.
  ---@type integer?
  local redoable
  api.nvim_create_autocmd({ "TextChanged", "BufWritePre", "BufReadPre" }, {
    buffer = buffer,
    callback = function(event)
      local tree = vim.fn.undotree(buffer)
      if event.event == "BufReadPre" or (redoable and tree.seq_cur > redoable) then
        return true
      elseif not redoable and tree.seq_cur < change then
        redoable, vim.bo[buffer].eol = tree.seq_last, not after
      elseif redoable and tree.seq_cur >= change then
        redoable, vim.bo[buffer].eol = nil, after
      end
    end,
  })
end

---`vim.lsp.util.apply_text_edits` is no use here: it guesses at the final newline.
---@param buffer integer
---@param edits thresh.TextEdit[] In order.
local function apply(buffer, edits)
  local options = vim.bo[buffer]
  local lines = api.nvim_buf_get_lines(buffer, 0, -1, true)
  local last_row, had_final_newline = #lines - 1, changes.has_final_newline(buffer)
  if had_final_newline then
    table.insert(lines, "")
  end
  local find = position_finder(lines)
  -- An edit near the end may add or remove the final newline, which stands in as an empty line meanwhile.
  local reaches_end = find(edits[#edits].range["end"]) == #lines - 1

  close_undo_step(buffer)
  if reaches_end and had_final_newline then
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
---@param params thresh.ApplyEditParams
---@return string?
local function refusal(buffer, params)
  local options = vim.bo[buffer]
  if with_line_feeds(documents.text(buffer)) ~= with_line_feeds(params.expectedText) then
    return "the buffer has changed"
  elseif params.reload and options.modified then
    return "the buffer has unsaved changes"
  elseif (#params.edits > 0 or params.save) and (options.readonly or not options.modifiable) then
    return "the buffer is read-only"
  end
end

---@async
---@param params thresh.ApplyEditParams
---@return thresh.ApplyEditResult
function M.handle(params)
  if params.reload then
    disk.wait_until_reloadable()
  end
  local buffer = documents.find(params.uri)
  if not buffer then
    return NOT_OPEN
  end
  local reason = refusal(buffer, params)
  if not reason and params.reload and not disk.reload(buffer) then
    reason = "the file could not be read again"
  end
  local applied, saved = reason == nil, false
  if applied then
    local had_unsaved_changes, had_final_newline = vim.bo[buffer].modified, vim.bo[buffer].eol
    if #params.edits > 0 then
      apply(buffer, params.edits)
    end
    if vim.bo[buffer].eol ~= had_final_newline then
      tie_final_newline_to_undo(buffer)
    end
    -- Without edits, it is the user's own changes that are to be saved.
    if params.save and had_unsaved_changes and #params.edits > 0 then
      reason = "the buffer has unsaved changes"
    elseif params.save then
      saved, reason = disk.save(buffer)
    end
  end
  documents.flush()
  return { applied = applied, text = documents.text(buffer), saved = saved, reason = reason }
end

---Makes a function that takes back the next undo step, leaving no trace of it.
---@param buffer integer
---@return fun()
local function restorer(buffer)
  local lines, had_final_newline = api.nvim_buf_get_lines(buffer, 0, -1, true), vim.bo[buffer].eol
  local views = {}
  for _, window in ipairs(vim.fn.win_findbuf(buffer)) do
    views[window] = api.nvim_win_call(window, vim.fn.winsaveview)
  end
  return function()
    api.nvim_buf_call(buffer, function()
      vim.cmd("silent! noautocmd undo!")
    end)
    -- Undo may be turned off.
    if not vim.deep_equal(api.nvim_buf_get_lines(buffer, 0, -1, true), lines) then
      api.nvim_buf_set_lines(buffer, 0, -1, true, lines)
    end
    vim.bo[buffer].eol, vim.bo[buffer].modified = had_final_newline, true
    for window, view in pairs(views) do
      api.nvim_win_call(window, function()
        vim.fn.winrestview(view)
      end)
    end
  end
end

---The buffer itself is written, since after any other write Neovim would warn that the file has changed.
---@param params thresh.ApplyEditParams
---@return thresh.ApplyEditResult
function M.save_variant(params)
  local buffer = documents.find(params.uri)
  if not buffer then
    return NOT_OPEN
  end
  local reason, saved = refusal(buffer, params), false
  if not reason and #params.edits == 0 then
    saved, reason = disk.save(buffer)
  elseif not reason then
    local restore = restorer(buffer)
    apply(buffer, params.edits)
    saved, reason = disk.save(buffer)
    restore()
  end
  documents.flush()
  return { applied = saved, text = documents.text(buffer), saved = saved, reason = reason }
end

return M
