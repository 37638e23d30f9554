---Lays out a Markdown table to fit the window, since Neovim cannot turn off wrapping for some lines only.
local M = {}

local SEPARATOR, CROSSING = " │ ", "─┼─"
local SEPARATOR_WIDTH = 3
local GROUPS = { code_span = "@markup.raw", strong_emphasis = "@markup.strong" }

---@alias thresh.Run { chunks: thresh.Chunk[], width: integer } A word, or one line of a cell.
---@alias thresh.Cell thresh.Run[] Its words.

---@param line string
---@return string[]
local function split_row(line)
  local inner = vim.trim(line):gsub("\\|", "\1"):gsub("^|", ""):gsub("|$", "")
  return vim.tbl_map(function(cell)
    return (vim.trim(cell):gsub("\1", "|"))
  end, vim.split(inner, "|", { plain = true }))
end

---@param header string
---@param rule? string The line under it.
---@return boolean
function M.starts(header, rule)
  if not (rule and header:find("|") and rule:find("|")) then
    return false
  end
  local cells = split_row(rule)
  return #cells == #split_row(header)
    and vim.iter(cells):all(function(cell)
      return cell:find("^:?%-+:?$") ~= nil
    end)
end

---Splits a cell by style. The delimiters are removed, since concealed ones would still count when a line wraps.
---@param text string
---@param plain_group? string
---@return thresh.Chunk[]
local function styled_spans(text, plain_group)
  -- A streaming table is laid out again for each frame, and most cells have nothing to parse.
  if not (text:find("[`*]") and vim.treesitter.language.add("markdown_inline")) then
    return { { text, plain_group } }
  end
  local spans, offset = {}, 0
  ---@param node TSNode
  ---@param group? string
  local function visit(node, group)
    for child in node:iter_children() do
      local _, first, _, last = child:range()
      table.insert(spans, { text:sub(offset + 1, first), group })
      offset = GROUPS[node:type()] and vim.endswith(child:type(), "_delimiter") and last or first
      visit(child, GROUPS[child:type()] or group)
      table.insert(spans, { text:sub(offset + 1, last), GROUPS[child:type()] or group })
      offset = last
    end
  end
  visit(vim.treesitter.get_string_parser(text, "markdown_inline"):parse()[1]:root(), plain_group)
  return vim.list_extend(spans, { { text:sub(offset + 1), plain_group } })
end

---@param text string
---@param plain_group? string
---@return thresh.Cell
local function read_cell(text, plain_group)
  local words, follows_space = {}, true
  for _, span in ipairs(styled_spans(text, plain_group)) do
    for space, piece in span[1]:gmatch("([ \t]*)([^ \t]*)") do
      follows_space = follows_space or space ~= ""
      if piece ~= "" then
        if follows_space then
          table.insert(words, { chunks = {}, width = 0 })
        end
        local word = words[#words]
        table.insert(word.chunks, { piece, span[2] })
        word.width, follows_space = word.width + vim.api.nvim_strwidth(piece), false
      end
    end
  end
  return words
end

---@param cell thresh.Cell
---@param width number
---@return thresh.Run[] lines At least one.
local function wrap(cell, width)
  local lines = { { chunks = {}, width = 0 } }
  for index, word in ipairs(cell) do
    local line = lines[#lines]
    if index > 1 and line.width + 1 + word.width > width then
      line = { chunks = {}, width = 0 }
      table.insert(lines, line)
    elseif index > 1 then
      table.insert(line.chunks, { " " })
      line.width = line.width + 1
    end
    vim.list_extend(line.chunks, word.chunks)
    line.width = line.width + word.width
  end
  return lines
end

---Narrows the widest columns until all fit.
---@param rows thresh.Cell[][]
---@param available integer
---@return integer[]? widths Absent if a word would have to be broken.
local function fit_columns(rows, available)
  local widths, least, total = {}, {}, SEPARATOR_WIDTH * (#rows[1] - 1)
  for column = 1, #rows[1] do
    widths[column], least[column] = 1, 1
    for _, row in ipairs(rows) do
      widths[column] = math.max(widths[column], wrap(row[column], math.huge)[1].width)
      for _, word in ipairs(row[column]) do
        least[column] = math.max(least[column], word.width)
      end
    end
    total = total + widths[column]
  end
  for _ = 1, total - available do
    local widest
    for column, width in ipairs(widths) do
      if width > least[column] and (not widest or width > widths[widest]) then
        widest = column
      end
    end
    if not widest then
      return nil
    end
    widths[widest] = widths[widest] - 1
  end
  return widths
end

---@param rule string Such as `---:`.
---@param spare integer
---@return integer
local function left_padding(rule, spare)
  if not vim.endswith(rule, ":") then
    return 0
  end
  return vim.startswith(rule, ":") and math.floor(spare / 2) or spare
end

---@param row thresh.Cell[]
---@param widths integer[]
---@param rules string[]
---@return thresh.Chunk[][] lines
local function row_lines(row, widths, rules)
  local wrapped, height, lines = {}, 1, {}
  for column, cell in ipairs(row) do
    wrapped[column] = wrap(cell, widths[column])
    height = math.max(height, #wrapped[column])
  end
  for index = 1, height do
    local chunks = {}
    for column, width in ipairs(widths) do
      local run = wrapped[column][index] or { chunks = {}, width = 0 }
      local left = left_padding(rules[column], width - run.width)
      table.insert(chunks, { (" "):rep(left) })
      vim.list_extend(chunks, run.chunks)
      if column < #widths then
        vim.list_extend(chunks, { { (" "):rep(width - run.width - left) }, { SEPARATOR, "ThreshMuted" } })
      end
    end
    lines[index] = chunks
  end
  return lines
end

---@param rows thresh.Cell[][]
---@param widths integer[]
---@param rules string[]
---@return thresh.Chunk[][] lines
local function as_grid(rows, widths, rules)
  local dashes = vim.tbl_map(function(width)
    return ("─"):rep(width)
  end, widths)
  local lines = row_lines(rows[1], widths, rules)
  table.insert(lines, { { table.concat(dashes, CROSSING), "ThreshMuted" } })
  for index = 2, #rows do
    vim.list_extend(lines, row_lines(rows[index], widths, rules))
  end
  return lines
end

---One `heading: value` line for each cell.
---@param rows thresh.Cell[][]
---@return thresh.Chunk[][] lines
local function as_records(rows)
  local lines = {}
  for index = 2, #rows do
    if index > 2 then
      table.insert(lines, {})
    end
    for column, cell in ipairs(rows[index]) do
      local chunks = wrap(rows[1][column], math.huge)[1].chunks
      table.insert(chunks, { #chunks > 0 and ": " or "" })
      table.insert(lines, vim.list_extend(chunks, wrap(cell, math.huge)[1].chunks))
    end
  end
  return lines
end

---@param page thresh.Page
---@param source string[] The header, the rule and the rows.
---@param width integer
function M.add(page, source, width)
  local indent, rules, rows = source[1]:match("^ *"), split_row(source[2]), {}
  for index, line in ipairs(vim.list_extend({ source[1] }, source, 3)) do
    local texts, row = split_row(line), {}
    -- A pipe that the model did not escape must not cost the rest of its row.
    texts[#rules] = table.concat(texts, " | ", #rules, #texts)
    for column = 1, #rules do
      row[column] = read_cell(texts[column] or "", index == 1 and "ThreshHeading" or nil)
    end
    rows[index] = row
  end
  local widths = fit_columns(rows, width - #indent)
  for _, chunks in ipairs(widths and as_grid(rows, widths, rules) or as_records(rows)) do
    page:add(vim.list_extend({ { indent } }, chunks))
  end
  page.width = width
end

return M
