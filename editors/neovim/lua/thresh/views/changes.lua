---The diff of all that a turn changed, and reverting it.
local Page = require("thresh.page")
local async = require("thresh.async")
local format = require("thresh.format")
local notify = require("thresh.notify")
local scratch = require("thresh.scratch")
local session = require("thresh.session")
local api = vim.api

local M = {}

---@param conflicts { path: string, reason: string }[]
function M.report_conflicts(conflicts)
  local lines = vim.tbl_map(function(conflict)
    return ("%s was not reverted: %s"):format(conflict.path, conflict.reason)
  end, conflicts)
  if #lines > 0 then
    notify.error(table.concat(lines, "\n"))
  end
end

---@async
---@param turn_id? integer The last turn that changed a file when absent.
---@param path? string Every file when absent.
function M.revert(turn_id, path)
  local result = session.request("thresh/revert", { turnId = turn_id, path = path })
  if #result.conflicts == 0 then
    notify.brief(#result.reverted > 0 and "reverted " .. table.concat(result.reverted, ", ") or "nothing to revert.")
  end
  M.report_conflicts(result.conflicts)
end

---@async
---@param turn_id? integer
---@param path? string
---@return { turnId: integer, files: thresh.FileDiff[] }
local function fetch(turn_id, path)
  local changes = session.request("thresh/turnDiff", { turnId = turn_id, path = path })
  if #changes.files == 0 then
    async.fail(turn_id and "this turn changed no files." or "there are no changes to show.")
  end
  return changes
end

---@async
---@param turn_id? integer
function M.confirm_revert(turn_id)
  local changes = fetch(turn_id)
  local prompt = ("Revert this turn's changes to %s?"):format(format.count(#changes.files, "file"))
  if require("thresh.pickers").choose(prompt, { "Revert", "Keep" }) == "Revert" then
    M.revert(changes.turnId)
  end
end

---@param files thresh.FileDiff[]
---@return thresh.Page page Each line's target is its file, and its line in that file.
local function render(files)
  local page = Page.new()
  for index, file in ipairs(files) do
    if index > 1 then
      page:add("")
    end
    local note = file.reverted and " (reverted)" or file.created and " (new)" or ""
    page:add({ { file.path, "ThreshHeading" }, { note, "ThreshWarning" } }, { file = file })
    local line
    for _, text in ipairs(format.lines(file.diff)) do
      line = tonumber(text:match("^@@ %S+ %+(%d+)")) or line
      if line then
        page:add(text, { file = file, line = line })
        line = line + (text:match("^[ +]") and 1 or 0)
      end
    end
  end
  return page
end

---@async
---@param turn_id? integer
---@param path? string
function M.open(turn_id, path)
  local changes = fetch(turn_id, path)
  local page, buffer

  local function draw()
    page = render(changes.files)
    page:write(buffer, 0, api.nvim_buf_line_count(buffer))
  end

  ---@return { file: thresh.FileDiff, line?: integer }
  local function target()
    return page.targets[vim.fn.line(".")] or page.targets[vim.fn.line(".") + 1]
  end

  ---@async
  ---@param file_path? string
  local function revert(file_path)
    M.revert(changes.turnId, file_path)
    changes = fetch(changes.turnId, path)
    if api.nvim_buf_is_loaded(buffer) then
      draw()
    end
  end

  local function jump()
    local chosen = target()
    require("thresh.editor.windows").jump(vim.uri_to_fname(chosen.file.uri), chosen.line)
  end

  local function compare()
    local file = target().file
    if not file.newText then
      async.fail("later changes overlap these, so only the unified diff is left.")
    end
    require("thresh.views.compare").open(file, {}, {})
  end

  buffer = scratch.buffer("changes", { bufhidden = "wipe", filetype = "diff", undolevels = -1 }, {
    { "q", scratch.close, "Close" },
    { "<CR>", jump, "Go to this line" },
    { "gd", compare, "Show this file side by side" },
    { "R", revert, "Revert the turn" },
    {
      "r",
      ---@async
      function()
        revert(target().file.path)
      end,
      "Revert this file",
    },
  })
  draw()
  local window = api.nvim_open_win(buffer, true, {
    split = "below",
    win = require("thresh.editor.windows").editing() or -1,
  })
  scratch.style(window, {
    winbar = scratch.winbar("Changes", {
      { key = "r", label = "revert file" },
      { key = "R", label = "revert all" },
      { key = "gd", label = "side by side" },
      { key = "q", label = "close" },
    }),
  })
end

return M
