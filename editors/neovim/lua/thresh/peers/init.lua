---The editor's other language servers: which there are, and whether they are busy.
local api = vim.api

local M = {}

---Many servers look through the project at first without saying so.
local WARM_UP_MS = 2000

---@type table<integer, integer> By client.
local started_at = {}
---@type table<integer, table<lsp.ProgressToken, integer>> By client.
local work_begun_at = vim.defaulttable(function()
  return {}
end)

---Includes those that have not answered `initialize` yet.
---@param buffer? integer
---@return vim.lsp.Client[]
function M.list(buffer)
  return vim.tbl_filter(function(client)
    return client.name ~= "thresh" and not client:is_stopped()
  end, vim.lsp.get_clients({ bufnr = buffer, _uninitialized = true }))
end

---@param client vim.lsp.Client
---@return string? work What may keep its answers incomplete.
function M.busy_with(client)
  local _, title = next(client.progress.pending)
  if title then
    return title ~= "" and tostring(title) or "working"
  elseif not client.initialized or vim.uv.now() - (started_at[client.id] or -math.huge) < WARM_UP_MS then
    return "starting"
  end
end

---@param client vim.lsp.Client
---@param time integer
---@return boolean
function M.has_work_begun_since(client, time)
  return vim.iter(pairs(work_begun_at[client.id])):any(function(_, begun_at)
    return begun_at >= time
  end)
end

---@param failure? lsp.ResponseError
---@return boolean
function M.asks_to_retry(failure)
  local codes = vim.lsp.protocol.ErrorCodes
  return failure ~= nil and (failure.code == codes.ContentModified or failure.code == codes.ServerCancelled)
end

function M.track()
  local group = api.nvim_create_augroup("thresh.peers", {})
  for _, client in ipairs(M.list()) do
    started_at[client.id] = started_at[client.id] or client.initialized and -WARM_UP_MS or nil
  end
  api.nvim_create_autocmd("LspAttach", {
    group = group,
    callback = function(event)
      started_at[event.data.client_id] = started_at[event.data.client_id] or vim.uv.now()
    end,
  })
  api.nvim_create_autocmd("LspProgress", {
    group = group,
    pattern = { "begin", "end" },
    callback = function(event)
      local progress = event.data.params
      work_begun_at[event.data.client_id][progress.token] = progress.value.kind == "begin" and vim.uv.now() or nil
    end,
  })
end

return M
