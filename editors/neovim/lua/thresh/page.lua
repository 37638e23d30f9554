---Lines with highlights, built up piece by piece and then put in a buffer.
require("thresh.highlights")

local namespace = vim.api.nvim_create_namespace("thresh")

---@class thresh.Page
---@field lines string[]
---@field marks { row: integer, column: integer, options: vim.api.keyset.set_extmark }[]
---@field targets table<integer, any> What each line stands for, by its number.
---@field fold? integer The line from which the rest of the page is folded.
local Page = {}
Page.__index = Page

---@return thresh.Page
function Page.new()
  return setmetatable({ lines = {}, marks = {}, targets = {} }, Page)
end

---Adds a line.
---@param chunks string|thresh.Chunk[]
---@param target? any
function Page:add(chunks, target)
  local line = ""
  for _, chunk in
    ipairs(type(chunks) == "string" and { { chunks } } or chunks --[[@as thresh.Chunk[] ]])
  do
    local text = chunk[1]:gsub("\n", " ")
    if chunk[2] and text ~= "" then
      local options = { end_col = #line + #text, hl_group = chunk[2] }
      table.insert(self.marks, { row = #self.lines, column = #line, options = options })
    end
    line = line .. text
  end
  table.insert(self.lines, line)
  self.targets[#self.lines] = target
end

---Decorates the last line.
---@param options vim.api.keyset.set_extmark
function Page:decorate(options)
  table.insert(self.marks, { row = #self.lines - 1, column = 0, options = options })
end

---Replaces rows `first` to `last` (from 0, exclusive) with the page, leaving equal leading lines untouched.
---@param buffer integer
---@param first integer
---@param last integer
function Page:write(buffer, first, last)
  local old, same = vim.api.nvim_buf_get_lines(buffer, first, last, true), 0
  while same < #old and old[same + 1] == self.lines[same + 1] do
    same = same + 1
  end
  if #old > 0 then
    vim.api.nvim_buf_clear_namespace(buffer, namespace, first, last)
  end
  if same < math.max(#old, #self.lines) then
    vim.bo[buffer].modifiable = true
    vim.api.nvim_buf_set_lines(buffer, first + same, last, true, vim.list_slice(self.lines, same + 1))
    vim.bo[buffer].modifiable = false
  end
  for _, mark in ipairs(self.marks) do
    vim.api.nvim_buf_set_extmark(buffer, namespace, first + mark.row, mark.column, mark.options)
  end
end

return Page
