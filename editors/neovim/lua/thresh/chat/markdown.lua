---Highlights Markdown one section at a time.
---
---With `vim.treesitter.start`, each streamed word would cost time in proportion to the whole chat, and the `*` of a
---command or a code block that a reply leaves open would count as Markdown.
local format = require("thresh.format")
local tables = require("thresh.chat.tables")

local M = {}

---The marks of the last text's sections. While a reply streams, only its last section is new.
---@type table<string, thresh.Mark[]>
local cache = {}

---Splits around tables, and before each unindented line that follows a blank one, except in a code block.
---@param lines string[]
---@return { lines: string[], is_table: boolean }[]
local function sections(lines)
  local found, open_fence = {}, nil
  for index, line in ipairs(lines) do
    local in_table = index > 1 and found[#found].is_table
    local starts_table = not (open_fence or in_table) and tables.starts(line, lines[index + 1])
    local ends_table = in_table and not line:find("|")
    local starts_paragraph = not open_fence and lines[index - 1] == "" and line:find("^%S")
    if index == 1 or starts_table or ends_table or starts_paragraph then
      table.insert(found, { lines = {}, is_table = starts_table })
    end
    table.insert(found[#found].lines, line)
    local fence, rest = line:match("^%s*([`~][`~][`~]+)(.*)")
    if fence and not open_fence and not rest:find("`") then
      open_fence = fence
    elseif fence and open_fence and vim.startswith(fence, open_fence) and vim.trim(rest) == "" then
      open_fence = nil
    end
  end
  return found
end

---@param lines string[]
---@param source string
---@return thresh.Mark[]
local function highlight(lines, source)
  local marks = {}
  local parser = vim.treesitter.get_string_parser(source, "markdown")
  parser:parse(true)
  parser:for_each_tree(function(tree, language_tree)
    local language = language_tree:lang()
    local query = vim.treesitter.query.get(language, "highlights")
    if not query then
      return
    end
    for id, node, metadata in query:iter_captures(tree:root(), source) do
      local name, own = query.captures[id], metadata[id] or {}
      local row, column, end_row, end_column = node:range()
      if end_row >= #lines or (end_column == 0 and end_row > row) then
        end_row = math.min(end_row, #lines) - 1
        end_column = #lines[end_row + 1]
      end
      if row < #lines and not (vim.startswith(name, "_") or vim.endswith(name, "spell")) then
        local options = {
          end_row = end_row,
          end_col = end_column,
          hl_group = ("@%s.%s"):format(name, language),
          -- The language of a code block wins over the block's own colour.
          priority = vim.hl.priorities.treesitter + (vim.startswith(language, "markdown") and 0 or 1),
          conceal = metadata.conceal or own.conceal,
          conceal_lines = metadata.conceal_lines or own.conceal_lines,
          strict = false,
        }
        table.insert(marks, { row = row, column = column, options = options })
      end
    end
  end)
  return marks
end

---@param page thresh.Page
---@param lines string[]
---@param used table<string, thresh.Mark[]> The next cache.
local function add_highlighted(page, lines, used)
  local source, first_row = table.concat(lines, "\n") .. "\n", #page.lines
  if not cache[source] then
    -- A parser may be missing, or not fit its queries. The text is worth showing all the same.
    local ok, marks = pcall(highlight, lines, source)
    cache[source] = ok and marks or {}
  end
  used[source] = cache[source]
  for _, line in ipairs(lines) do
    page:add(line)
  end
  page:add_marks(used[source], first_row)
end

---Adds the text to the page.
---@param page thresh.Page
---@param text string
---@param width? integer To lay out tables in. Without it, they stay as they are written.
function M.add(page, text, width)
  local used = {}
  for _, section in ipairs(sections(format.lines((text:gsub("^%s*\n", ""):gsub("\n%s*$", ""))))) do
    if section.is_table and width then
      tables.add(page, section.lines, width)
    else
      add_highlighted(page, section.lines, used)
    end
  end
  cache = used
end

return M
