---The open session: opening and resuming it, and following what the server says about it.
local async = require("thresh.async")
local effects = require("thresh.effects")
local messages = require("thresh.messages")
local notify = require("thresh.notify")
local permission = require("thresh.permission")
local preview = require("thresh.views.preview")
local relay = require("thresh.peers.relay")
local server = require("thresh.server")
local state = require("thresh.state")
local transcript = require("thresh.chat.transcript")

local M = {}

---A server that crashes again within this time is not restarted.
local RESTART_PAUSE_MS = 10000

local serially = async.serializer()
---Whether the running server has `state.session` open.
local is_open = false
---What arrived while a session was being opened, when its id or its history was not known yet.
---@type { listener: fun(params: any), params: any }[]?
local held
local last_seq = -1
---@type integer?
local last_crash

---@param event thresh.Event
local function on_event(event)
  if event.seq <= last_seq then
    return
  end
  transcript.add(event)
  effects.run(event)
end

---@param usage thresh.Usage
local function on_usage(usage)
  state.usage = usage
  state.changed()
end

---@param listener fun(params: any)
---@return fun(params: any)
local function for_this_session(listener)
  local function filtered(params)
    if held then
      table.insert(held, { listener = filtered, params = params })
    elseif state.session and params.sessionId == state.session.sessionId then
      listener(params)
    end
  end
  return filtered
end

---@param crash? string
local function on_exit(crash)
  is_open, state.usage = false, nil
  permission.withdraw_all()
  relay.cancel_all()
  transcript.abandon_turns()
  state.changed()
  if not crash then
    return
  end
  local again = last_crash and vim.uv.now() - last_crash < RESTART_PAUSE_MS
  last_crash = vim.uv.now()
  if again then
    notify.brief("the server crashed again.", vim.log.levels.ERROR, server.advice())
  elseif state.session then
    async.run(function()
      M.ensure()
      notify.brief(("the server %s. The session has resumed."):format(crash), vim.log.levels.WARN, server.advice())
    end)
  end
end

---@param cancelled { sessionId?: string, callId?: string }
local function on_cancel(cancelled)
  if cancelled.callId then
    permission.withdraw(cancelled)
  else
    relay.cancel_all()
  end
end

---@async
---@param question thresh.PermissionParams
---@return thresh.PermissionResult
local function on_question(question)
  if question.callId == "takeBack" and question.turnId == 0 then
    return require("thresh.review.question").ask(question)
  end
  return permission.ask(question)
end

---@type thresh.Listeners
local listeners = {
  notifications = {
    ["thresh/event"] = for_this_session(on_event),
    ["thresh/usage"] = for_this_session(on_usage),
    ["thresh/messages"] = for_this_session(messages.update),
    ["thresh/pending"] = for_this_session(require("thresh.review.pending").update),
    ["thresh/filesChanged"] = require("thresh.peers.files").announce,
    -- Not filtered by session, since closing a session withdraws its question.
    ["$/cancelRequest"] = on_cancel,
  },
  requests = {
    ["thresh/applyEdit"] = require("thresh.editor.edits").handle,
    ["thresh/saveVariant"] = require("thresh.editor.edits").save_variant,
    ["thresh/editorState"] = require("thresh.editor.snapshot").handle,
    ["thresh/permission"] = on_question,
    ["thresh/relay"] = relay.handle,
  },
  on_exit = on_exit,
}

---Shows what to do when no model works.
---@async
function M.check_model()
  transcript.set_problem(M.request("thresh/listModels").problem)
end

---@async
---@param id? string The session to resume; a new one when absent.
local function load(id)
  local info = server.request(id and "thresh/resumeSession" or "thresh/newSession", { sessionId = id })
  local page = id and server.request("thresh/history", { sessionId = id }) or { events = {}, more = false }
  local unsent = messages.fetch(info.sessionId)
  if state.session and state.session.sessionId ~= info.sessionId then
    preview.put_away()
  end
  if is_open and state.question then
    -- The server withdraws the question before it answers, so the next session never shows it.
    server.request("thresh/closeSession", { sessionId = state.session.sessionId })
  elseif is_open then
    server.send("thresh/closeSession", { sessionId = state.session.sessionId }, function() end)
  end
  is_open, state.session, state.usage = true, info, nil
  last_seq = #page.events > 0 and page.events[#page.events].seq or -1
  transcript.reset(page)
  messages.reset(unsent)
  state.changed()
end

---@async
---@param id? string
local function open(id)
  server.start(listeners)
  held = {}
  local ok, failure = pcall(load, id)
  local arrived = held
  held = nil
  for _, message in ipairs(arrived) do
    message.listener(message.params)
  end
  if not ok then
    error(failure, 0)
  end
  async.run(M.check_model)
  async.run(preview.restore)
end

---Starts the server and opens a session if need be. After a restart, that is the session from before.
---@async
function M.ensure()
  serially(function()
    if not is_open then
      open(state.session and not transcript.is_empty() and state.session.sessionId or nil)
    end
  end)
end

---Sends a request about the open session.
---@async
---@param method string
---@param params? table
---@return any
function M.request(method, params)
  M.ensure()
  return server.request(method, vim.tbl_extend("error", params or {}, { sessionId = state.session.sessionId }))
end

---A server has one workspace, so leaving it with `:cd` takes another server.
---@return boolean
local function has_left_workspace()
  return server.client() ~= nil and not require("thresh.editor.documents").relative(vim.fn.getcwd(-1))
end

local function forget_session()
  preview.put_away()
  state.session = nil
  transcript.reset({ events = {}, more = false })
  messages.reset(nil)
end

---@async
local function follow_directory()
  if has_left_workspace() then
    preview.keep_edits()
    server.await_exit(server.stop())
    forget_session()
  end
end

---Leaves the open session for another.
---@async
---@param id? string A new session when absent.
function M.switch(id)
  serially(function()
    follow_directory()
    if not (is_open and id == state.session.sessionId) then
      open(id)
    end
  end)
end

---Goes on in a session that the running server has just made.
---@async
---@param id string
function M.continue_in(id)
  serially(function()
    open(id)
  end)
end

---Starts the server without opening a session.
---@async
function M.connect()
  serially(function()
    server.start(listeners)
  end)
end

---@async
---@return thresh.SessionListing[] sessions Newest first.
function M.list()
  serially(follow_directory)
  M.connect()
  return server.request("thresh/listSessions", {}).sessions
end

---For a command that a new session would have no use for.
---@async
---@param refusal string For when the workspace has no session.
function M.resume_latest_if_none(refusal)
  local latest = not state.session and M.list()[1]
  if latest then
    M.switch(latest.sessionId)
  elseif not state.session then
    async.fail(refusal)
  end
end

---@async
function M.restart()
  preview.keep_edits()
  local has_moved = has_left_workspace()
  -- Not inside `serially`, since the task that runs there may be waiting for this very server.
  local stopping = server.stop()
  serially(function()
    server.await_exit(stopping)
    if has_moved then
      forget_session()
    end
  end)
  M.ensure()
end

---@async
function M.load_earlier()
  local before = transcript.first_seq()
  local page = M.request("thresh/history", { before = before })
  if before == transcript.first_seq() then
    transcript.prepend(page)
  end
end

return M
