---Asks the server what is left to review whenever that may have changed, and has it drawn.
local async = require("thresh.async")
local documents = require("thresh.editor.documents")
local list = require("thresh.review.list")
local marks = require("thresh.review.marks")
local server = require("thresh.server")
local state = require("thresh.state")

local M = {}

local TYPING_PAUSE_MS = 150
local BATCH_MS = 30
local CHANGES_NO_FILE = { read = true, search = true, recall = true }

---@type thresh.SessionInfo?
local followed
---The buffers that have something to review.
---@type table<integer, true>
local listed = {}
---Where the undo history stood in each buffer that has lost its marks. Going back or forth there may return them.
---@type table<integer, { seq_cur: integer, seq_last: integer }>
local unmarked = {}
---@type table<integer, true>
local outdated = {}
local is_all_outdated = false
---One request at a time, so that an old answer cannot follow a newer one.
local in_turn = async.serializer()

---@return boolean
local function wants_marks()
  return require("thresh.config").get().marks
end

---@param buffer integer
local function note_undo_position(buffer)
  local tree = vim.fn.undotree(buffer)
  unmarked[buffer] = { seq_cur = tree.seq_cur, seq_last = tree.seq_last }
end

---@param buffer integer
---@return boolean
local function has_moved_in_undo_history(buffer)
  local before = unmarked[buffer]
  if not before then
    return false
  end
  note_undo_position(buffer)
  local now = unmarked[buffer].seq_cur
  return now ~= before.seq_cur and now <= before.seq_last
end

---@param buffer integer
---@param version integer
---@param file? thresh.PendingFile
local function show(buffer, version, file)
  if file then
    unmarked[buffer] = nil
  elseif listed[buffer] then
    note_undo_position(buffer)
  end
  listed[buffer] = file and true or nil
  -- Without the buffer's version, the lines are those of a newer text on disk.
  marks.draw(buffer, file and file.version == version and wants_marks() and file.hunks or {})
end

---@type fun()
local update_after_typing

---@async
---@param only? integer A buffer; all files when absent.
local function fetch(only)
  local owner = state.session
  documents.flush()
  local asked, versions = documents.all(), {}
  if not (owner and server.client()) or only and not asked[only] then
    return
  end
  for buffer, document in pairs(only and { [only] = asked[only] } or asked) do
    versions[buffer] = document.version
  end
  ---@type any, thresh.PendingChanges
  local failure, pending = async.await(function(done)
    server.send("thresh/pendingChanges", { sessionId = owner.sessionId, path = only and asked[only].uri }, done)
  end)
  if failure or state.session ~= owner then
    return
  end
  documents.flush()
  local now, files = documents.all(), {}
  for _, file in ipairs(pending.files) do
    files[only or documents.find(file.uri) or 0] = file
  end
  for buffer, version in pairs(versions) do
    local is_current = now[buffer] == asked[buffer] and now[buffer].version == version
    if is_current and (files[buffer] or not pending.more) then
      show(buffer, version, files[buffer])
    elseif files[buffer] or listed[buffer] or pending.more then
      outdated[buffer] = true
      update_after_typing()
    end
  end
  if not only then
    list.update(pending)
  end
end

---@type table<integer, true>
local typed_in = {}

---@async
local function catch_up()
  for buffer in pairs(typed_in) do
    if vim.api.nvim_buf_is_loaded(buffer) and (listed[buffer] or has_moved_in_undo_history(buffer)) then
      outdated[buffer] = true
    end
  end
  local all, buffers = is_all_outdated, outdated
  is_all_outdated, outdated, typed_in = false, {}, {}
  if not wants_marks() then
    marks.clear_all()
    buffers, all = {}, all and list.exists()
  end
  if all then
    return fetch()
  end
  for buffer in pairs(buffers) do
    fetch(buffer)
  end
end

local function update()
  async.run(in_turn, catch_up)
end

update_after_typing = async.debounce(TYPING_PAUSE_MS, update)
local update_soon = async.coalesce(BATCH_MS, update)

function M.refresh()
  is_all_outdated = true
  update_soon()
end

---@param event thresh.Event
function M.follow(event)
  local is_change = event.kind == "toolResult" and not CHANGES_NO_FILE[event.toolKind]
  if is_change or event.kind == "reverted" or event.kind == "rewound" or event.kind == "turnEnded" then
    M.refresh()
  end
end

documents.watch({
  opened = function(buffer)
    outdated[buffer] = true
    update_soon()
  end,
  changed = function(buffer)
    if listed[buffer] or unmarked[buffer] then
      typed_in[buffer] = true
      update_after_typing()
    end
  end,
})

state.subscribe("thresh.review", function()
  if state.session ~= followed then
    followed, listed, unmarked = state.session, {}, {}
    marks.clear_all()
    list.update({ files = {}, more = false })
    M.refresh()
  end
end)

return M
