---Shows the server's list of the user's messages: waiting ones in the chat, and returned ones in the input, once.
local draft = require("thresh.chat.draft")
local server = require("thresh.server")
local transcript = require("thresh.chat.transcript")

local M = {}

---Absent while no session is open.
---@type thresh.MessageList?
local list
---The keys of the returned messages that have been put in the input.
---@type table<string, true>
local taken = {}
---The prompts that the server has not answered yet.
---@type table<thresh.Draft, true>
local sending = {}
---The prompts that went back to the input without an answer. The server may have logged them all the same.
---@type { prompt: thresh.Draft, session_id: string, after_seq: integer }[]
local unconfirmed = {}

---@param message thresh.UnsentMessage One of `list`.
---@return string
local function key_of(message)
  return ("%s %d"):format(assert(list).sessionId, message.messageId)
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
      draft.put_back(
        { text = message.text, attachments = message.attachments, holds = { [key] = true } },
        message.messageId
      )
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

---Leaves a prompt that the server has logged to the server, unless the user has changed it since.
---@param prompt thresh.Draft
local function yield_to_server(prompt)
  if draft.take_out(prompt) then
    return
  end
  local same = vim.iter(assert(list).returned):find(function(message)
    return message.text == prompt.text and not taken[key_of(message)]
  end)
  if same then
    taken[key_of(same)] = true
    draft.hold(key_of(same))
  end
end

---@param session_id string
---@return { prompt: thresh.Draft, after_seq: integer }[] removed
local function remove_unconfirmed(session_id)
  local removed, others = {}, {}
  for _, each in ipairs(unconfirmed) do
    table.insert(each.session_id == session_id and removed or others, each)
  end
  unconfirmed = others
  return removed
end

---Starts on a session that has just been opened.
---@param first? thresh.MessageList
---@param history thresh.Event[]
function M.reset(first, history)
  list = first
  for _, each in ipairs(list and remove_unconfirmed(list.sessionId) or {}) do
    local was_logged = vim.iter(history):any(function(event)
      return event.kind == "queued" and event.seq > each.after_seq and event.text == each.prompt.text
    end)
    if was_logged then
      yield_to_server(each.prompt)
    end
  end
  transcript.set_waiting(list and list.waiting or {})
  settle_returned()
end

---An inline edit that is tried again replaces its returned message without passing through the input.
---@param newer thresh.MessageList
local function remove_replaced(newer)
  for _, message in ipairs(list and list.returned or {}) do
    local remains = vim.iter(newer.returned):any(function(other)
      return other.messageId == message.messageId
    end)
    if not remains and draft.is_holding(key_of(message)) then
      draft.take_out({ text = message.text, attachments = message.attachments, holds = {} })
    end
  end
end

---Handles `thresh/messages`.
---@param newer thresh.MessageList
function M.update(newer)
  if not list or newer.revision > list.revision then
    remove_replaced(newer)
    list = newer
    transcript.set_waiting(list.waiting)
    settle_returned()
  end
end

---@param text string
---@return table<string, true> keys Of the returned messages that have this text.
function M.returned_as(text)
  local keys = {}
  for _, message in ipairs(list and list.returned or {}) do
    keys[key_of(message)] = message.text == text or nil
  end
  return keys
end

---Sends a prompt in place of the returned messages that it holds. Unless the server takes it, it goes to the input.
---@async
---@param prompt thresh.Draft
---@param steer boolean
---@return { turnId: integer, newSessionId?: string }
function M.send(prompt, steer)
  local session = require("thresh.session")
  local posted, started
  sending[prompt] = true
  local ok, failure = pcall(function()
    session.ensure()
    local session_id, replaces = require("thresh.state").session.sessionId, {}
    for _, message in ipairs(list and list.returned or {}) do
      replaces[#replaces + 1] = prompt.holds[key_of(message)] and message.messageId or nil
    end
    -- From here on, the same text in the log could be this prompt's.
    remove_unconfirmed(session_id)
    posted = { prompt = prompt, session_id = session_id, after_seq = transcript.last_seq() }
    started = server.request("thresh/prompt", {
      sessionId = session_id,
      text = prompt.text,
      attachments = prompt.attachments,
      steer = steer or nil,
      replaces = replaces,
    })
  end)
  sending[prompt] = nil
  if not ok then
    unconfirmed[#unconfirmed + 1] = posted
    draft.put_back(prompt)
    error(failure, 0)
  end
  return started
end

return M
