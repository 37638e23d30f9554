---Writes and completes `@path`. The server finds the files and attaches them.
local documents = require("thresh.editor.documents")
local server = require("thresh.server")
local api = vim.api

local M = {}

local LIMIT = 30

---@param path string
---@return string
function M.of_file(path)
  path = documents.relative(path) or path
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

---@return string? query What follows the `@` before the cursor.
local function query_at_cursor()
  return (" " .. api.nvim_get_current_line():sub(1, api.nvim_win_get_cursor(0)[2])):match("[%s(]@(%S*)$")
end

---The query that the menu was last filled for. Opening or closing the menu counts as a change of text too.
---@type string?
local offered

---@param buffer integer
local function offer(buffer)
  local query = query_at_cursor()
  if query == offered or vim.fn.complete_info({ "selected" }).selected ~= -1 then
    offered = query
    return
  end
  offered = query
  if not query then
    return
  end
  server.send("thresh/findFiles", { query = query, limit = LIMIT }, function(_, found)
    if found and api.nvim_get_current_buf() == buffer and vim.fn.mode() == "i" and query_at_cursor() == query then
      local items = vim.tbl_map(function(path)
        -- The server's matching is fuzzy, so Neovim must not filter the items again.
        return { word = path, equal = 1 }
      end, found.paths)
      vim.fn.complete(vim.fn.col(".") - #query, items)
    end
  end)
end

---@param buffer integer
function M.complete_in(buffer)
  api.nvim_create_autocmd({ "TextChangedI", "TextChangedP" }, {
    buffer = buffer,
    callback = function()
      offer(buffer)
    end,
  })
end

---For the command line, which cannot wait for a callback.
---@param lead string
---@return string[]
function M.complete_word(lead)
  if not vim.startswith(lead, "@") then
    return {}
  end
  local paths
  require("thresh.async").run(function()
    require("thresh.session").ensure()
    paths = server.request("thresh/findFiles", { query = lead:sub(2), limit = LIMIT }).paths
  end)
  vim.wait(3000, function()
    return paths ~= nil
  end, 10)
  return vim.tbl_map(function(path)
    return "@" .. path
  end, paths or {})
end

return M
