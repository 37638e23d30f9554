---One relayed request to one language server.
local peers = require("thresh.peers")
local reports = require("thresh.peers.reports")

local M = {}

local ANSWER_LIMIT_MS = 20000
local PUBLISH_LIMIT_MS = 4000
---Some servers publish an empty list first, or the syntax errors before the others.
local SETTLE_MS = 300

---@class thresh.PeerRequest
---@field poll fun(): thresh.RelayAnswer|false|nil Nil while it is open, and false if the server has nothing to answer.
---@field withdraw? fun()

---@param client vim.lsp.Client
---@param fields table
---@return thresh.RelayAnswer
local function answer_of(client, fields)
  return vim.tbl_extend("error", { server = client.name, encoding = client.offset_encoding }, fields)
end

---@param client vim.lsp.Client
---@param method string
---@param params table
---@return thresh.PeerRequest
local function send(client, method, params)
  -- Work that begins later is that of the request itself, or of the file that was loaded for it.
  local busy, asked_at, answer = peers.busy_with(client), vim.uv.now(), nil
  -- Given no buffer, Neovim first sends the pending changes of all.
  local sent, id = client:request(method --[[@as any]], params, function(failure, result)
    if peers.asks_to_retry(failure) then
      answer = { busy = busy or "catching up with changes" }
    else
      answer = { result = result, error = failure and failure.message, busy = busy }
    end
  end)
  local function is_pending()
    return id ~= nil and client.requests[id] ~= nil
  end
  return {
    poll = function()
      if answer then
        return answer_of(client, answer)
      elseif not sent or client:is_stopped() then
        return answer_of(client, { error = "it has stopped" })
      elseif vim.uv.now() - asked_at > ANSWER_LIMIT_MS then
        return answer_of(client, { error = "it did not answer in time" })
      elseif not is_pending() then
        -- Neovim calls no handler for a request that the server has cancelled.
        return answer_of(client, { busy = "it dropped the request" })
      end
    end,
    withdraw = function()
      if id and is_pending() then
        client:cancel_request(id)
      end
    end,
  }
end

---@param client vim.lsp.Client
---@param buffer integer
---@return thresh.PeerRequest
local function published_diagnostics(client, buffer)
  local asked_at = vim.uv.now()
  return {
    poll = function()
      local is_expected, age = reports.is_expected(client, buffer), reports.age(client, buffer)
      local is_settled = not is_expected and (not age or age >= SETTLE_MS)
      if not is_settled and vim.uv.now() - asked_at <= PUBLISH_LIMIT_MS then
        return nil
      elseif age then
        local found = vim.diagnostic.get(buffer, { namespace = vim.lsp.diagnostic.get_namespace(client.id, false) })
        local items = vim.lsp.diagnostic.from(found)
        return answer_of(client, { result = { items = items }, busy = is_expected and "checking" or nil })
      end
      local may_report = is_expected or reports.has_ever_reported(client)
      return may_report and answer_of(client, { busy = "it has not reported on this text" })
    end,
  }
end

---@param client vim.lsp.Client
---@param relay thresh.RelayParams
---@param buffer? integer
---@return thresh.PeerRequest? request Nil if the server lacks the method.
function M.ask(client, relay, buffer)
  if not client.initialized then
    local starting = answer_of(client, { busy = "starting" })
    return {
      poll = function()
        return starting
      end,
    }
  end
  if
    client:supports_method(relay.method --[[@as any]], buffer)
  then
    local params = vim.deepcopy(relay.params)
    params.position = relay.positions and relay.positions[client.offset_encoding]
    -- The server knows the file by its buffer's name, which may go through a link.
    params.textDocument = buffer and { uri = vim.uri_from_bufnr(buffer) }
    return send(client, relay.method, params)
  elseif buffer and relay.method == "textDocument/diagnostic" then
    return published_diagnostics(client, buffer)
  end
end

return M
