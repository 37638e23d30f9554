---Finds the file that a piece of text refers to, such as `src/main.rs:12`.
local M = {}

---What may surround a path: quotes, which allow spaces in it, or anything that is not part of a path.
local PATTERNS = { '()"([^"]+)"()', "()`([^`]+)`()", "()([^%s`\"'()%[%]<>,;*]+)()" }

---@param word string
---@param root string
---@return string? path
---@return integer? line
local function resolve(word, root)
  word = word:gsub("^@", ""):gsub("[.:!?]+$", "")
  local name, line = word:match("^(.-):(%d+)[-:%d]*$")
  if not name then
    name, line = word:match("^(.-)#L(%d+)[-L%d]*$")
  end
  name = vim.fs.normalize(name or word, { expand_env = false })
  local path = vim.fn.isabsolutepath(name) == 1 and name or vim.fs.joinpath(root, name)
  if vim.fn.filereadable(path) == 1 or vim.fn.bufloaded(path) == 1 then
    return path, tonumber(line)
  end
end

---The reference under the cursor, or else the first in the line.
---@param text string
---@param column integer From 1.
---@param root string
---@return { path: string, line?: integer }?
function M.find(text, column, root)
  local first
  for _, pattern in ipairs(PATTERNS) do
    for start, word, finish in text:gmatch(pattern) do
      local path, line = resolve(word, root)
      if path then
        local found = { path = path, line = line or tonumber(text:match("^:(%d+)", finish)), start = start }
        if start <= column and column < finish then
          return found
        end
        first = first and first.start <= start and first or found
      end
    end
  end
  return first
end

return M
