---Answers `thresh/relay`.
local async = require("thresh.async")
local peers = require("thresh.peers")
local request = require("thresh.peers.request")
local startup = require("thresh.peers.startup")
local unseen = require("thresh.editor.unseen")

local M = {}

---Makes the server ask again, if it still wants the answer.
local INTERRUPTED = { { server = "Neovim", busy = "interrupted" } }

local cancellations = 0

---Neovim does not tell a handler the id of its request, so a cancellation interrupts all.
function M.cancel_all()
  cancellations = cancellations + 1
end

---@async
---@param relay thresh.RelayParams
---@param buffer? integer
---@param is_cancelled fun(): boolean
---@return thresh.RelayAnswer[]
local function ask_all(relay, buffer, is_cancelled)
  if buffer and unseen.holds(buffer) then
    startup.await_attached(buffer, is_cancelled)
  end
  startup.await_initialized(buffer, is_cancelled)
  if is_cancelled() then
    return INTERRUPTED
  end
  local requests, outcomes = {}, {}
  for _, client in ipairs(peers.list(buffer)) do
    requests[#requests + 1] = request.ask(client, relay, buffer)
  end
  -- Each request has its own time limit.
  async.wait_until(math.huge, function()
    if is_cancelled() then
      return true
    end
    for index, sent in ipairs(requests) do
      if outcomes[index] == nil then
        outcomes[index] = sent.poll()
      end
    end
    return vim.tbl_count(outcomes) == #requests
  end)
  local answers = {}
  for index, sent in ipairs(requests) do
    answers[#answers + 1] = outcomes[index] or nil
    if sent.withdraw then
      sent.withdraw()
    end
  end
  return is_cancelled() and INTERRUPTED or answers
end

---@async
---@param relay thresh.RelayParams
---@return thresh.RelayResult
function M.handle(relay)
  local buffer, release
  if relay.uri then
    buffer, release = unseen.borrow(vim.uri_to_fname(relay.uri))
  end
  local earlier_cancellations = cancellations
  local ok, answers = pcall(ask_all, relay, buffer, function()
    return cancellations > earlier_cancellations or (buffer ~= nil and not vim.api.nvim_buf_is_loaded(buffer))
  end)
  if release then
    release()
  end
  if not ok then
    error(answers, 0)
  end
  return { answers = answers }
end

return M
