---Describes a buffer's change to the server: whole while that is cheap, else only the lines that differ.
local M = {}

local MANY_LINES = 1000
local LINE_ENDINGS = { unix = "\n", dos = "\r\n", mac = "\r" }

---What the server was last sent of a long buffer.
---@class thresh.Sent
---@field lines string[]
---@field ending string
---@field final string

---The buffer of an empty file has one line and 'endofline', like that of a file with one line break.
---@param buffer integer
---@return boolean
function M.has_final_newline(buffer)
  local is_empty = vim.api.nvim_buf_line_count(buffer) == 1
    and vim.api.nvim_buf_call(buffer, function()
      return vim.fn.getline(1) == "" and vim.fn.wordcount().bytes == 0
    end)
  return vim.bo[buffer].eol and not is_empty
end

---@param buffer integer
---@return thresh.Sent
local function read(buffer)
  local ending = LINE_ENDINGS[vim.bo[buffer].fileformat]
  local lines = vim.api.nvim_buf_get_lines(buffer, 0, -1, true)
  return { lines = lines, ending = ending, final = M.has_final_newline(buffer) and ending or "" }
end

---@param state thresh.Sent
---@return string
local function join(state)
  return table.concat(state.lines, state.ending) .. state.final
end

---The buffer's text, as the server has it.
---@param buffer integer
---@return string
function M.text(buffer)
  return join(read(buffer))
end

---A line break inside a line makes LSP count lines differently from Neovim.
---@param lines string[]
---@return boolean
local function has_inner_break(lines)
  return table.concat(lines):find("[\r\n]") ~= nil
end

---Nil when the whole text must be sent, as for a change to the last line, which may lack a line ending.
---@param old thresh.Sent
---@param new thresh.Sent
---@return lsp.TextDocumentContentChangeEvent?
local function changed_lines(old, new)
  local old_end, new_end = #old.lines, #new.lines
  while old_end > 0 and new_end > 0 and old.lines[old_end] == new.lines[new_end] do
    old_end, new_end = old_end - 1, new_end - 1
  end
  local same = 0
  while same < old_end and same < new_end and old.lines[same + 1] == new.lines[same + 1] do
    same = same + 1
  end
  local lines = vim.list_slice(new.lines, same + 1, new_end)
  if old_end == #old.lines or old.ending ~= new.ending or old.final ~= new.final or has_inner_break(lines) then
    return nil
  end
  return {
    range = { start = { line = same, character = 0 }, ["end"] = { line = old_end, character = 0 } },
    text = join({ lines = lines, ending = new.ending, final = #lines > 0 and new.ending or "" }),
  }
end

---@param buffer integer
---@param sent thresh.Sent?
---@return lsp.TextDocumentContentChangeEvent change
---@return thresh.Sent? sent To pass in the next time.
function M.since(buffer, sent)
  local now = read(buffer)
  local change = sent and changed_lines(sent, now)
  if change then
    return change, now
  end
  return { text = join(now) }, #now.lines >= MANY_LINES and not has_inner_break(now.lines) and now or nil
end

return M
