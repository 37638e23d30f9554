---Writes `@path`. The server finds the files and attaches them.
local documents = require("thresh.editor.documents")
local api = vim.api

local M = {}

---@param path string
---@return string
function M.of_file(path)
  local ending = vim.fn.isdirectory(path) == 1 and "/" or ""
  path = (documents.relative(path) or path) .. ending
  return "@" .. (path:find("%s") and '"' .. path .. '"' or path)
end

---Text that no file holds cannot be attached, so it is quoted.
---@param buffer integer
---@param first integer
---@param last integer
---@return string mention
---@return thresh.Attachment? attachment The lines as they are now, which the server finds again if they move.
function M.of_lines(buffer, first, last)
  local text = table.concat(api.nvim_buf_get_lines(buffer, first - 1, last, false), "\n")
  if not documents.is_file(buffer) then
    return ("````%s\n%s\n````"):format(vim.bo[buffer].filetype, text)
  end
  local path = api.nvim_buf_get_name(buffer)
  local range = { start = { line = first - 1, character = 0 }, ["end"] = { line = last, character = 0 } }
  local attachment = { uri = vim.uri_from_fname(path), range = range, text = text .. "\n", mentioned = true }
  return ("%s:%d-%d"):format(M.of_file(path), first, last), attachment
end

return M
