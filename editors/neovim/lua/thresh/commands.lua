---The subcommands of `:Thresh`.
local async = require("thresh.async")
local chat = require("thresh.chat")
local choices = require("thresh.choices")
local completion = require("thresh.chat.completion")
local draft = require("thresh.chat.draft")
local format = require("thresh.format")
local mentions = require("thresh.chat.mentions")
local notify = require("thresh.notify")
local outputs = require("thresh.chat.outputs")
local permission = require("thresh.permission")
local pickers = require("thresh.pickers")
local review = require("thresh.review")
local session = require("thresh.session")
local state = require("thresh.state")
local turns = require("thresh.turns")

local M = {}

---@alias thresh.Lines { first: integer, last: integer } From 1.

---@class thresh.Call
---@field text? string What follows the subcommand.
---@field lines? thresh.Lines The range, if one was given.
---@field bang boolean

---@type table<string, async fun(call: thresh.Call)>
local commands = {}

function commands.open()
  chat.focus()
  session.ensure()
end

commands.close = chat.close

function commands.toggle(call)
  (chat.is_visible() and commands.close or commands.open)(call)
end

---@param lines thresh.Lines
---@return string mention
---@return thresh.Attachment?
local function selection(lines)
  local mention, attachment = outputs.of_current_window(lines)
  if mention then
    return mention, attachment
  end
  return mentions.of_lines(vim.api.nvim_get_current_buf(), lines.first, lines.last)
end

---What `add` takes besides paths.
---@type table<string, fun(): string, thresh.Attachment?>
local SOURCES = {
  [":diff"] = function()
    return "@:diff"
  end,
  [":problems"] = function()
    return "@:problems"
  end,
  [":quickfix"] = outputs.of_list,
  [":terminal"] = outputs.of_last_terminal,
}

---@param call thresh.Call
---@return string? mention
---@return thresh.Attachment?
local function to_add(call)
  if call.lines then
    return selection(call.lines)
  elseif SOURCES[call.text] then
    return SOURCES[call.text]()
  elseif call.text then
    return mentions.of_file(vim.fs.abspath(vim.fs.normalize((call.text:gsub("\\ ", " ")))))
  end
  local mention, attachment = outputs.of_current_window()
  if mention then
    return mention, attachment
  end
  local window = require("thresh.editor.windows").with_file()
  return window and mentions.of_file(vim.api.nvim_buf_get_name(vim.api.nvim_win_get_buf(window)))
end

function commands.add(call)
  local mention, attachment = to_add(call)
  if not mention then
    return async.fail("there is no file to attach.")
  end
  draft.add(mention, attachment)
  commands.open(call)
end

---@param steer boolean
---@return async fun(call: thresh.Call)
local function prompter(steer)
  ---@async
  return function(call)
    if not call.text then
      return (call.lines and commands.add or commands.open)(call)
    end
    local mention, attachment
    if call.lines then
      mention, attachment = selection(call.lines)
    end
    local text = table.concat({ call.text, mention }, "\n")
    turns.send({ text = text, attachments = { attachment }, holds = {} }, { steer = steer })
  end
end

commands.ask = prompter(false)
commands.steer = prompter(true)

commands.edit = require("thresh.inline").edit

function commands.cancel()
  require("thresh.views.preview").cancel()
  if require("thresh.server").client() then
    session.request("thresh/cancel")
  end
end

function commands.plan(call)
  session.ensure()
  local mode = ({ on = "plan", off = "act" })[call.text or (state.session.mode == "plan" and "off" or "on")]
  if not mode then
    async.fail("plan takes on or off.")
  end
  session.request("thresh/setMode", { mode = mode })
  if not chat.is_visible() then
    notify.brief(mode .. " mode")
  end
end

function commands.approve(call)
  turns.approve(call.text)
end

function commands.allow(call)
  permission.answer(permission.current(), call.text or "once")
end

function commands.deny(call)
  if call.text or call.bang then
    permission.answer(permission.current(), "deny", call.text)
  else
    permission.decide(permission.current(), "deny")
  end
end

function commands.answer(call)
  local question = permission.current()
  local decision = call.text or pickers.answer(question)
  if decision then
    permission.decide(question, decision)
  end
end

function commands.jobs(call)
  local jobs = require("thresh.views.jobs")
  local job = jobs.pick("Show a job's output", call.text)
  if job then
    jobs.open(job)
  end
end

function commands.kill(call)
  local jobs = require("thresh.views.jobs")
  local job = jobs.pick("Stop a job", call.text)
  if job then
    jobs.stop(job)
  end
end

function commands.servers()
  require("thresh.views.servers").open()
end

function commands.context()
  require("thresh.views.context").open()
end

local repeats_compaction = require("thresh.repeats").detector()

function commands.compact(call)
  if not repeats_compaction(call.text) then
    session.request("thresh/compact", { focus = call.text })
  end
end

function commands.preview(call)
  require("thresh.views.preview").open(call.text)
end

function commands.prune()
  local sizes = session.request("thresh/prune")
  notify.brief(sizes.after < sizes.before and "pruned, " .. format.resized(sizes) or "nothing to prune.")
end

function commands.undo()
  notify.brief("undone, " .. format.resized(session.request("thresh/undo")))
end

function commands.diff(call)
  require("thresh.views.changes").open(nil, call.text)
end

function commands.revert(call)
  require("thresh.views.changes").revert(nil, call.text)
end

commands.review = review.open_list
commands.keep = review.keep
commands.takeback = review.take_back
commands.restore = review.restore

function commands.next()
  review.go({ backwards = false })
end

function commands.previous()
  review.go({ backwards = true })
end

function commands.rewind()
  turns.rewind()
end

---@param pick async fun(call: thresh.Call): string|false|nil A session's id, false for a new one, or nil to stay.
---@return async fun(call: thresh.Call)
local function switcher(pick)
  ---@async
  return function(call)
    if state.is_busy() and not call.bang then
      async.fail("a turn is running. Cancel it first, or use :Thresh!")
    end
    local id = pick(call)
    if id ~= nil then
      session.switch(id or nil)
      chat.follow()
      chat.focus()
    end
  end
end

commands.new = switcher(function()
  return false
end)

commands.sessions = switcher(pickers.session)

---@async
commands.resume = switcher(function(call)
  return call.text or pickers.past_sessions()[1].sessionId
end)

function commands.model(call)
  local profile = call.text or pickers.model()
  if profile then
    session.request("thresh/setModel", { profile = profile })
    session.check_model()
  end
end

function commands.log()
  require("thresh.views.log").open()
end

commands.restart = session.restart

---@param call vim.api.keyset.create_user_command.command_args
function M.run(call)
  local name, text = vim.trim(call.args):match("^(%S*)%s*(.*)$")
  local command = commands[name ~= "" and name or call.range > 0 and "add" or "toggle"]
  if not command then
    return notify.error(("there is no subcommand `%s`. See :help :Thresh"):format(name))
  end
  local lines = call.range > 0 and { first = math.max(1, call.line1), last = math.max(1, call.line2) } or nil
  async.run(command, { text = text ~= "" and text or nil, lines = lines, bang = call.bang })
end

---@param words string[]
---@return fun(lead: string): string[]
local function one_of(words)
  return function(lead)
    return vim.tbl_filter(function(word)
      return vim.startswith(word, lead)
    end, words)
  end
end

---Completes from a list that the server gives, if it is running.
---@param method string
---@param list string
---@param field string
---@return fun(lead: string): string[]
local function from_server(method, list, field)
  return function(lead)
    local client = require("thresh.server").client()
    local params = state.session and { sessionId = state.session.sessionId } or vim.empty_dict()
    local answer = client and client:request_sync(method --[[@as any]], params, 3000)
    return one_of(vim.tbl_map(function(item)
      return item[field]
    end, answer and answer.result and answer.result[list] or {}))(lead)
  end
end

local changed_file = from_server("thresh/turnDiff", "files", "path")

local unreviewed_file = from_server("thresh/pendingChanges", "files", "path")

---@param lead string
---@return string[]
local function review_scope(lead)
  return vim.list_extend(one_of({ "file", "all" })(lead), unreviewed_file(lead))
end

---@param lead string
---@return string[]
local function running_job(lead)
  return one_of(vim.tbl_map(function(job)
    return tostring(job.job)
  end, state.jobs()))(lead)
end

---@type table<string, fun(lead: string, is_first_word: boolean): string[]>
local completers = {
  ask = completion.words,
  steer = completion.words,
  add = function(lead)
    local sources = one_of(vim.fn.sort(vim.tbl_keys(SOURCES)))(lead)
    return vim.list_extend(vim.fn.getcompletion(lead, "file"), sources)
  end,
  edit = function(lead)
    return completion.words(lead, false)
  end,
  approve = one_of({ "clear" }),
  keep = review_scope,
  takeback = review_scope,
  plan = one_of({ "on", "off" }),
  allow = one_of({ "once", "session", "always", "sandbox", "sandboxAlways" }),
  answer = function(lead)
    return one_of(state.question and choices.decisions(state.question) or {})(lead)
  end,
  jobs = running_job,
  kill = running_job,
  diff = changed_file,
  revert = changed_file,
  resume = from_server("thresh/listSessions", "sessions", "sessionId"),
  model = from_server("thresh/listModels", "models", "profile"),
}

---@param lead string
---@param line string The command line up to the cursor.
---@return string[]
function M.complete(lead, line)
  local name, arguments = line:match("T%a*!?%s+(%S+)%s+(.*)")
  if name then
    return completers[name] and completers[name](lead, arguments == lead) or {}
  end
  local names = vim.tbl_keys(commands)
  table.sort(names)
  return one_of(names)(lead)
end

return M
