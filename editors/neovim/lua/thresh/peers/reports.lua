---Follows whether the other language servers have reported on each buffer's present text.
---
---`DiagnosticChanged` names neither the server nor the version of the text, so this listens at each client's handlers.
local peers = require("thresh.peers")
local unseen = require("thresh.editor.unseen")
local api = vim.api

local M = {}

local PUBLISH, PULL = "textDocument/publishDiagnostics", "textDocument/diagnostic"

---How long a report is expected. Some servers never report, and some only when the problems differ from before.
local REPORT_TIMEOUT_MS = { reliable = 10000, unknown = 4000, intermittent = 1500, silent = 0 }

---@class thresh.Report
---@field version? integer Of the text that was last reported on.
---@field at? integer
---@field awaited? { version: integer, since: integer, overdue?: boolean }

---@class thresh.Reporter
---@field reliability "reliable"|"unknown"|"intermittent"|"silent"
---@field names_versions? boolean
---@field reports table<integer, thresh.Report> By buffer.

---@type table<integer, thresh.Reporter> By client.
local reporters = {}

---@param buffer integer
---@return integer
local function version_of(buffer)
  return vim.lsp.util.buf_versions[buffer]
end

---@param reporter thresh.Reporter
---@param buffer integer
---@param version integer
local function note_report(reporter, buffer, version)
  local report = reporter.reports[buffer]
  local was_only_slow = report.awaited and report.awaited.overdue and report.awaited.version == version
  if reporter.reliability ~= "intermittent" or was_only_slow then
    reporter.reliability = "reliable"
  end
  report.version, report.at = version, vim.uv.now()
end

---@param client vim.lsp.Client
---@param params lsp.PublishDiagnosticsParams
local function note_published(client, params)
  local reporter, path = reporters[client.id], vim.uri_to_fname(params.uri)
  local version = tonumber(params.version)
  -- From a server that names versions, a report without one only clears a file that was closed.
  if (reporter.names_versions and not version) or vim.fn.bufloaded(path) == 0 then
    return
  end
  reporter.names_versions = version ~= nil
  local buffer = vim.fn.bufadd(path)
  if not client:supports_method(PULL, buffer) then
    note_report(reporter, buffer, version or version_of(buffer))
  end
end

---@param client vim.lsp.Client
local function listen(client)
  local own = client.handlers
  ---@type lsp.Handler
  local function pass_on(failure, result, context, ...)
    local uri = context.method == PUBLISH and result.uri or context.params.textDocument.uri
    -- Neovim would make the buffer again to hold the problems.
    if not unseen.was_just_wiped(vim.uri_to_fname(uri)) then
      return (own[context.method] or vim.lsp.handlers[context.method])(failure, result, context, ...)
    end
  end
  client.handlers = vim.tbl_extend("force", own, {
    [PUBLISH] = function(failure, params, ...)
      note_published(client, params)
      return pass_on(failure, params, ...)
    end,
    [PULL] = function(failure, result, context, ...)
      if not peers.asks_to_retry(failure) then
        note_report(reporters[client.id], context.bufnr, context.version)
      end
      return pass_on(failure, result, context, ...)
    end,
  })
end

---@param client vim.lsp.Client
---@return thresh.Reporter
local function reporter_of(client)
  if not reporters[client.id] then
    reporters[client.id] = {
      reliability = "unknown",
      reports = vim.defaulttable(function()
        return {}
      end),
    }
    listen(client)
  end
  return reporters[client.id]
end

---Neovim keeps a server's pulled diagnostics apart by these.
---@param client vim.lsp.Client
---@return { identifier?: string }[]
local function pull_providers(client)
  local providers = {}
  ---@diagnostic disable-next-line: invisible
  for _, registrations in pairs(client.registrations) do
    for _, registration in ipairs(registrations) do
      if registration.method == PULL then
        table.insert(providers, registration.registerOptions or {})
      end
    end
  end
  local static = client.server_capabilities.diagnosticProvider
  return #providers > 0 and providers or { type(static) == "table" and static or {} }
end

---Neovim itself pulls only for buffers that are in a window.
---@param client vim.lsp.Client
---@param buffer integer
local function pull(client, buffer)
  for _, request in pairs(client.requests) do
    if request.method == PULL and request.bufnr == buffer and request.type == "pending" then
      return
    end
  end
  for _, provider in ipairs(pull_providers(client)) do
    local params = { textDocument = { uri = vim.uri_from_bufnr(buffer) }, identifier = provider.identifier }
    client:request(PULL, params, nil, buffer)
  end
end

---@param client vim.lsp.Client
---@param buffer integer
---@return integer? milliseconds Since the report on the present text, if there has been one.
function M.age(client, buffer)
  local report = reporter_of(client).reports[buffer]
  return report.version == version_of(buffer) and vim.uv.now() - report.at or nil
end

---@param client vim.lsp.Client
---@return boolean
function M.has_ever_reported(client)
  local reliability = reporter_of(client).reliability
  return reliability == "reliable" or reliability == "intermittent"
end

---Whether a report on the present text is still to be expected. Asks for it where the server must be asked.
---@param client vim.lsp.Client
---@param buffer integer
---@return boolean
function M.is_expected(client, buffer)
  local reporter, version = reporter_of(client), version_of(buffer)
  local report = reporter.reports[buffer]
  local awaited = report.awaited
  if not awaited or awaited.version ~= version then
    awaited = { version = version, since = vim.uv.now() }
    report.awaited = awaited
  end
  local waited = vim.uv.now() - awaited.since
  if M.has_ever_reported(client) and waited < REPORT_TIMEOUT_MS.reliable then
    if peers.has_work_begun_since(client, awaited.since) then
      return true
    end
  end
  if report.version == version or awaited.overdue then
    return false
  end
  if client:supports_method(PULL, buffer) then
    reporter.reliability = reporter.reliability == "unknown" and "reliable" or reporter.reliability
    pull(client, buffer)
  end
  if waited >= REPORT_TIMEOUT_MS[reporter.reliability] then
    awaited.overdue, reporter.reliability = true, M.has_ever_reported(client) and "intermittent" or "silent"
  end
  return not awaited.overdue
end

---@return string[] uris Of the buffers on which a report is still to be expected.
function M.checking()
  local uris = {}
  for _, client in ipairs(peers.list()) do
    for buffer in pairs(client.initialized and client.attached_buffers or {}) do
      if api.nvim_buf_is_loaded(buffer) and not unseen.holds(buffer) and M.is_expected(client, buffer) then
        uris[vim.uri_from_bufnr(buffer)] = true
      end
    end
  end
  return vim.tbl_keys(uris)
end

---What a server published before anyone listened is taken to be current.
---@param client vim.lsp.Client
local function catch_up(client)
  local reporter = reporter_of(client)
  if #vim.diagnostic.get(nil, { namespace = vim.lsp.diagnostic.get_namespace(client.id, false) }) > 0 then
    reporter.reliability = "reliable"
  end
  for buffer in pairs(client.attached_buffers) do
    if client:supports_method(PULL, buffer) then
      pull(client, buffer)
    else
      reporter.reports[buffer] = { version = version_of(buffer), at = 0 }
    end
  end
end

function M.track()
  for _, client in ipairs(peers.list()) do
    if client.initialized and not reporters[client.id] then
      catch_up(client)
    end
  end
  local group = api.nvim_create_augroup("thresh.reports", {})
  api.nvim_create_autocmd("LspAttach", {
    group = group,
    callback = function(event)
      vim.iter(peers.list(event.buf)):each(reporter_of)
    end,
  })
  -- A buffer that is read again has another text under the same version.
  api.nvim_create_autocmd({ "BufReadPre", "BufUnload" }, {
    group = group,
    callback = function(event)
      for _, reporter in pairs(reporters) do
        reporter.reports[event.buf] = nil
      end
    end,
  })
end

return M
