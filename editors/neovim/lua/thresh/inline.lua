---An edit of chosen lines, asked for and followed in their buffer.
local async = require("thresh.async")
local documents = require("thresh.editor.documents")
local format = require("thresh.format")
local notify = require("thresh.notify")
local state = require("thresh.state")
local transcript = require("thresh.chat.transcript")
local api = vim.api

local M = {}

local namespace = api.nvim_create_namespace("thresh.inline")

---@type table<integer, true>
local under_way = {}
---The last instruction that changed nothing, which is offered again.
---@type string?
local retry_instruction

---@param turn_id integer
---@return boolean
function M.is_under_way(turn_id)
  return under_way[turn_id] == true
end

---@param turn_id? integer
---@return thresh.Chunk
local function status(turn_id)
  if state.question and state.question.turnId == turn_id then
    return { "  ? Answer in the chat: ", "ThreshWarning" }
  end
  local is_queued = vim.iter(transcript.waiting):any(function(message)
    return message.turnId == turn_id
  end)
  return { is_queued and "  … Queued: " or "  … Editing: ", "ThreshBusy" }
end

---@class thresh.Progress
---@field show fun(instruction: string, turn_id?: integer)
---@field remove fun()

---Marks the lines, and follows them if they move.
---@param buffer integer
---@param lines thresh.Lines
---@return thresh.Progress
local function mark(buffer, lines)
  local options = { end_row = lines.last - 1, sign_text = "┃", sign_hl_group = "ThreshBusy", hl_mode = "combine" }
  local id = api.nvim_buf_set_extmark(buffer, namespace, lines.first - 1, 0, options)
  return {
    show = function(instruction, turn_id)
      local place = api.nvim_buf_is_loaded(buffer)
        and api.nvim_buf_get_extmark_by_id(buffer, namespace, id, { details = true })
      if place and place[3] then
        local text = { status(turn_id), { format.clip(instruction, 60), "ThreshMuted" } }
        local moved = { id = id, end_row = place[3].end_row, virt_text = text, strict = false }
        api.nvim_buf_set_extmark(buffer, namespace, place[1], 0, vim.tbl_extend("force", options, moved))
      end
    end,
    remove = function()
      pcall(api.nvim_buf_del_extmark, buffer, namespace, id)
    end,
  }
end

---@param turn_id integer
local function report_no_change(turn_id)
  local answer = vim.iter(transcript.blocks):rfind(function(block)
    return block.kind == "text" and block.turnId == turn_id
  end)
  local advice = answer and not require("thresh.chat").is_visible() and "See :Thresh open" or nil
  notify.brief("nothing was changed. " .. (answer and answer.text or ""), vim.log.levels.WARN, advice)
end

---@async
---@param instruction string
---@param selection thresh.Attachment
---@param progress thresh.Progress
local function carry_out(instruction, selection, progress)
  retry_instruction = instruction
  progress.show(instruction)
  local turn_id =
    require("thresh.session").request("thresh/inlineEdit", { text = instruction, selection = selection }).turnId
  under_way[turn_id] = true
  local ending = require("thresh.turns").await_end(turn_id, function()
    progress.show(instruction, turn_id)
  end)
  under_way[turn_id] = nil
  local is_completed = ending and ending.outcome == "completed"
  if ending and is_completed and #ending.changed > 0 then
    retry_instruction = retry_instruction ~= instruction and retry_instruction or nil
  elseif is_completed then
    report_no_change(turn_id)
  end
end

---@async
---@return string?
local function ask_for_instruction()
  local typed = async.await(function(done)
    vim.ui.input({ prompt = "Edit: ", default = retry_instruction }, done)
  end)
  return typed and typed:find("%S") and vim.trim(typed) or nil
end

---@async
---@param call thresh.Call
function M.edit(call)
  local buffer, line = api.nvim_get_current_buf(), vim.fn.line(".")
  if not documents.is_file(buffer) then
    async.fail("an inline edit needs the lines of a file.")
  end
  local lines = call.lines or { first = line, last = line }
  local selection = assert((select(2, require("thresh.chat.mentions").of_lines(buffer, lines.first, lines.last))))
  -- The instruction does not name the lines, and they count all the same.
  selection.mentioned = nil
  local progress = mark(buffer, lines)
  ---@async
  local ok, failure = pcall(function()
    local instruction = call.text or ask_for_instruction()
    if instruction then
      carry_out(instruction, selection, progress)
    end
  end)
  progress.remove()
  if not ok then
    error(failure, 0)
  end
end

return M
