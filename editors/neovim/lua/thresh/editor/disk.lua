---Reloads and saves buffers without a prompt, a formatter or an added newline.
local documents = require("thresh.editor.documents")
local api = vim.api

local M = {}

---Runs an Ex command in the buffer, with one of its options turned off meanwhile.
---@param buffer integer
---@param option string
---@param command string
---@return boolean ok
---@return string? failure
local function run_without(buffer, option, command)
  local scope = { buf = buffer }
  local before = api.nvim_buf_call(buffer, function()
    return vim.fn.eval("&l:" .. option)
  end)
  api.nvim_set_option_value(option, false, scope)
  local ok, failure = pcall(api.nvim_buf_call, buffer, function()
    vim.cmd(command)
  end)
  api.nvim_buf_call(buffer, function()
    -- -1 means that the buffer follows the global value.
    vim.cmd(before == -1 and ("set %s<"):format(option) or ("let &l:%s = %d"):format(option, before))
  end)
  return ok, failure and tostring(failure):match("E%d+: [^\n]*") or failure
end

---Reads the file again if its time stamp has moved. Unlike `:edit`, this leaves other language servers attached.
---@param buffer integer
---@return boolean reloaded
local function reload_if_changed(buffer)
  local reloaded = false
  local listener = api.nvim_create_autocmd("FileChangedShell", {
    buffer = buffer,
    callback = function()
      reloaded = vim.v.fcs_reason ~= "deleted"
      vim.v.fcs_choice = reloaded and "edit" or ""
    end,
  })
  -- 'autoread' would keep the old line endings and encoding, whatever the file has now.
  run_without(buffer, "autoread", "silent checktime " .. buffer)
  api.nvim_del_autocmd(listener)
  return reloaded
end

---@param buffer integer
---@return boolean reloaded
local function edit_again(buffer)
  local before = api.nvim_buf_get_changedtick(buffer)
  api.nvim_buf_call(buffer, function()
    local view = vim.fn.winsaveview()
    vim.cmd("silent! keepalt keepjumps edit")
    vim.fn.winrestview(view)
  end)
  return api.nvim_buf_get_changedtick(buffer) ~= before
end

---@param buffer integer
---@return boolean
local function exists(buffer)
  return vim.uv.fs_stat(api.nvim_buf_get_name(buffer)) ~= nil
end

---Neovim reads no file while the command-line window is open.
---@async
function M.wait_until_reloadable()
  while vim.fn.getcmdwintype() ~= "" do
    require("thresh.async").await(function(done)
      api.nvim_create_autocmd("CmdwinLeave", { once = true, callback = vim.schedule_wrap(done) })
    end)
  end
end

---@param buffer integer One without unsaved changes.
---@return boolean reloaded
function M.reload(buffer)
  -- For a file that appeared after the buffer was opened, `:checktime` can only ask the user.
  return documents.all()[buffer].on_disk and reload_if_changed(buffer) or exists(buffer) and edit_again(buffer)
end

---Reloads each buffer without unsaved changes whose file has changed.
---@async
function M.reload_changed()
  M.wait_until_reloadable()
  for buffer, document in pairs(documents.all()) do
    if api.nvim_buf_is_loaded(buffer) and not vim.bo[buffer].modified and exists(buffer) then
      (document.on_disk and reload_if_changed or edit_again)(buffer)
    end
  end
  documents.flush()
end

---@param buffer integer
---@return boolean saved
---@return string? failure
function M.save(buffer)
  local saved, failure = run_without(buffer, "fixendofline", "silent noautocmd keepalt lockmarks write! ++p")
  if not saved then
    return false, failure
  end
  documents.saved(buffer)
  -- Without autocommands, servers that check a file when it is saved would not hear of it.
  for _, client in ipairs(vim.lsp.get_clients({ bufnr = buffer })) do
    local wanted = vim.tbl_get(client.server_capabilities, "textDocumentSync", "save")
    if wanted then
      client:notify("textDocument/didSave", {
        textDocument = { uri = vim.uri_from_bufnr(buffer) },
        text = type(wanted) == "table" and wanted.includeText and documents.text(buffer) or nil,
      })
    end
  end
  return true
end

return M
