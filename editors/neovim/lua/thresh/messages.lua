---Shows the server's list of the user's messages: waiting ones in the chat, and returned ones in the input, once.
local draft = require("thresh.chat.draft")
local server = require("thresh.server")
local transcript = require("thresh.chat.transcript")

local M = {}

---Absent while no session is open.
---@type thresh.MessageList?
local list
---The keys of the messages that have been put in the input: returned ones, and prompts whose request was not answered.
---@type table<string, true>
local taken = {}
---The prompts that the server has not answered yet.
---@type table<thresh.Draft, true>
local sending = {}

---A message that another client sent may have no `clientId`.
---@param message thresh.UnsentMessage One of `list`.
---@return string
local function key_of(message)
  return message.clientId or ("%s %d"):format(assert(list).sessionId, message.messageId)
end

---@param key string
---@return boolean
local function is_held(key)
  return draft.is_holding(key) or vim.iter(pairs(sending)):any(function(prompt)
    return prompt.holds[key]
  end)
end

---Puts the newly returned messages in the input, and dismisses those that the user has taken out of it.
local function settle_returned()
  local unwanted = {}
  for _, message in ipairs(list and list.returned or {}) do
    local key = key_of(message)
    if not taken[key] then
      taken[key] = true
      draft.put_back(key, { text = message.text, attachments = message.attachments, holds = {} }, message.messageId)
    elseif not is_held(key) then
      table.insert(unwanted, message.messageId)
    end
  end
  if list and #unwanted > 0 then
    -- If this fails, it is tried again with the next list.
    server.send("thresh/dismiss", { sessionId = list.sessionId, messageIds = unwanted }, function() end)
  end
end

draft.on_emptied = settle_returned

---Takes over the server's list.
---@param newer? thresh.MessageList
---@param known string[] Keys of messages that its session has. Those that it does not return leave the input.
local function show(newer, known)
  list = newer
  local returned = vim.tbl_map(key_of, list and list.returned or {})
  for _, key in ipairs(known) do
    if not vim.list_contains(returned, key) then
      taken[key] = nil
      draft.take_out(key)
    end
  end
  transcript.set_waiting(list and list.waiting or {})
  settle_returned()
end

---Asks for a session's list, and whether it has accepted prompts that went back to the input unanswered.
---@async
---@param session_id string
---@return thresh.MessageList
function M.fetch(session_id)
  return server.request("thresh/listMessages", { sessionId = session_id, clientIds = vim.tbl_keys(taken) })
end

---Starts on a session that has just been opened.
---@param first? thresh.MessageList From `fetch`.
function M.reset(first)
  show(first, first and first.accepted or {})
end

---Handles `thresh/messages`.
---@param newer thresh.MessageList
function M.update(newer)
  if list and newer.revision > list.revision then
    -- An approval or an inline edit that is tried again replaces its message without passing through the input.
    show(newer, vim.tbl_map(key_of, list.returned))
  end
end

---Sends a prompt in place of the returned messages that it holds. Unless the server takes it, it goes to the input.
---@async
---@param prompt thresh.Draft
---@param steer boolean
---@return thresh.TurnStarted
function M.send(prompt, steer)
  local session = require("thresh.session")
  local client_id = vim.text.hexencode(assert(vim.uv.random(16)))
  sending[prompt] = true
  ---@async
  local ok, outcome = pcall(function()
    session.ensure()
    local replaces = {}
    for _, message in ipairs(assert(list).returned) do
      replaces[#replaces + 1] = prompt.holds[key_of(message)] and message.messageId or nil
    end
    return server.request("thresh/prompt", {
      sessionId = assert(list).sessionId,
      clientId = client_id,
      text = prompt.text,
      attachments = prompt.attachments,
      steer = steer or nil,
      replaces = replaces,
    })
  end)
  sending[prompt] = nil
  if not ok then
    taken[client_id] = true
    draft.put_back(client_id, prompt)
    error(outcome, 0)
  end
  return outcome
end

return M
