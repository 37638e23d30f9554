---Sending prompts, and going back to earlier ones.
local async = require("thresh.async")
local format = require("thresh.format")
local messages = require("thresh.messages")
local session = require("thresh.session")
local state = require("thresh.state")
local transcript = require("thresh.chat.transcript")

local M = {}

---@async
local function await_news()
  async.await(function(done)
    local listener
    listener = vim.api.nvim_create_autocmd("User", {
      pattern = { "ThreshEvent", "ThreshUpdate" },
      callback = function()
        vim.api.nvim_del_autocmd(listener)
        vim.schedule(done)
      end,
    })
  end)
end

---@async
---@param turn_id integer
---@param meanwhile? fun() Called at first, and whenever something has happened.
---@return thresh.Event? ending Absent if the session is left, or the server stops, before that.
function M.await_end(turn_id, meanwhile)
  local owner = state.session
  while state.session == owner and require("thresh.server").client() do
    local ending = transcript.find("turnEnded", turn_id)
    if ending then
      return ending
    elseif meanwhile then
      meanwhile()
    end
    await_news()
  end
end

---@async
---@param prompt thresh.Draft
---@param options { steer: boolean }
function M.send(prompt, options)
  require("thresh.chat").follow()
  local started = messages.send(prompt, options.steer)
  -- Leaving at once would cancel the turns that `/new` waits behind.
  local ending = started.newSessionId and M.await_end(started.turnId)
  if ending and ending.outcome == "completed" then
    session.continue_in(started.newSessionId)
  end
end

local is_approving = false

---The input is not involved, so a draft stays there.
---@async
---@param words? string What follows `/approve`.
function M.approve(words)
  if is_approving or not state.offers_plan() then
    async.fail("no plan waits for approval. See :help thresh-plan")
  end
  is_approving = true
  ---@async
  local ok, failure = pcall(function()
    require("thresh.chat").follow()
    -- Without `replaces`, the server has it replace an earlier approval that came back.
    M.await_end(session.request("thresh/prompt", { text = table.concat({ "/approve", words }, " ") }).turnId)
  end)
  is_approving = false
  if not ok then
    error(failure, 0)
  end
end

---@async
---@param turn_id? integer The user picks a prompt when absent.
function M.rewind(turn_id)
  local pickers = require("thresh.pickers")
  if not turn_id then
    local prompts = transcript.prompts()
    if #prompts == 0 then
      async.fail("there is no prompt to go back to.")
    end
    local chosen = pickers.choose("Go back to", prompts, function(prompt)
      return format.clip(prompt.text, 70)
    end)
    turn_id = chosen and chosen.turnId
  end
  local keep, revert = "Keep the files as they are", "Revert the files too"
  local choice = turn_id and pickers.choose("Take back this turn and all later ones", { keep, revert })
  if not choice then
    return
  end
  local result = session.request("thresh/rewind", { turnId = turn_id, revertFiles = choice == revert })
  require("thresh.chat").focus()
  if choice == revert then
    require("thresh.going_back").report_revert(result)
  end
end

return M
