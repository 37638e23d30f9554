---Reads a unified diff of one file or several.
local format = require("thresh.format")

local M = {}

---@class thresh.DiffLines
---@field lines string[] With the headers that name the files only if there are several.
---@field added integer
---@field removed integer

---A changed line can look like a header, but no hunk's start follows it.
---@param lines string[]
---@param index integer
---@return boolean
local function is_header_at(lines, index)
  return vim.startswith(lines[index], "--- a/")
    and vim.startswith(lines[index + 1] or "", "+++ b/")
    and vim.startswith(lines[index + 2] or "@@", "@@")
end

---@param diff string
---@return thresh.DiffLines
function M.read(diff)
  local lines, files, signs = format.lines(diff), 0, { ["+"] = 0, ["-"] = 0 }
  for index, line in ipairs(lines) do
    local sign = line:sub(1, 1)
    signs[sign] = (signs[sign] or 0) + 1
    files = files + (is_header_at(lines, index) and 1 or 0)
  end
  return {
    lines = files == 1 and vim.list_slice(lines, 3) or lines,
    added = signs["+"] - files,
    removed = signs["-"] - files,
  }
end

return M
