---Answers `thresh/editorState`: what the user sees.
local documents = require("thresh.editor.documents")
local reports = require("thresh.peers.reports")
local unseen = require("thresh.editor.unseen")
local api = vim.api

local M = {}

---@param buffer integer
---@param row integer From 1.
---@param column integer In bytes, from 0.
---@return thresh.Position
local function position(buffer, row, column)
  local line = api.nvim_buf_get_lines(buffer, row - 1, row, false)[1] or ""
  return { line = row - 1, character = vim.str_utfindex(line, "utf-16", math.min(column, #line), false) }
end

---@param window integer
---@return thresh.Range?
local function selection(window)
  local mode = vim.fn.mode()
  if window ~= api.nvim_get_current_win() or not mode:match("^[vV\22]") then
    return nil
  end
  local region = vim.fn.getregionpos(vim.fn.getpos("v"), vim.fn.getpos("."), { type = mode })
  local first, last = region[1][1], region[#region][2]
  return { start = position(0, first[2], math.max(0, first[3] - 1)), ["end"] = position(0, last[2], last[3]) }
end

---@return thresh.ActiveFile?
local function active_file()
  local window = require("thresh.editor.windows").with_file()
  if not window then
    return nil
  end
  local buffer, cursor = api.nvim_win_get_buf(window), api.nvim_win_get_cursor(window)
  return {
    uri = vim.uri_from_bufnr(buffer),
    cursor = position(buffer, cursor[1], cursor[2]),
    selection = selection(window),
  }
end

---@param diagnostic vim.Diagnostic
---@return integer? line Only if it is a later one than the first.
local function end_line(diagnostic)
  -- A range that ends at the start of a line has nothing of that line.
  local last = (diagnostic.end_lnum or 0) - (diagnostic.end_col == 0 and 1 or 0)
  return last > math.max(0, diagnostic.lnum) and last or nil
end

---@param uris? string[]
---@return thresh.Diagnostic[]
local function diagnostics(uris)
  local wanted = {}
  for _, uri in ipairs(uris or {}) do
    wanted[vim.fn.resolve(vim.uri_to_fname(uri))] = uri
  end
  local uri_of = vim.defaulttable(function(buffer)
    if not (api.nvim_buf_is_valid(buffer) and documents.is_file(buffer)) or unseen.holds(buffer) then
      return false
    end
    return not uris and vim.uri_from_bufnr(buffer) or wanted[vim.fn.resolve(api.nvim_buf_get_name(buffer))] or false
  end)
  local found = {}
  for _, diagnostic in ipairs(vim.diagnostic.get()) do
    if uri_of[diagnostic.bufnr] then
      table.insert(found, {
        uri = uri_of[diagnostic.bufnr],
        line = math.max(0, diagnostic.lnum),
        endLine = end_line(diagnostic),
        severity = diagnostic.severity,
        message = diagnostic.message,
        source = type(diagnostic.source) == "string" and diagnostic.source or nil,
      })
    end
  end
  return found
end

---@param params thresh.EditorStateParams
---@return thresh.EditorState
function M.handle(params)
  documents.flush()
  return { active = active_file(), diagnostics = diagnostics(params.uris), checking = reports.checking() }
end

return M
