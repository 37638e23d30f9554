---Turns the server's report on the context into lines.
local Page = require("thresh.page")
local format = require("thresh.format")

local M = {}

local STATE_GROUPS = { fresh = "ThreshOk", stale = "ThreshWarning", superseded = "ThreshMuted" }
local SPARKS = { "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█" }

---@param kind string
---@return string
local function kind_group(kind)
  return "ThreshKind" .. kind:gsub("^%l", string.upper)
end

---@param page thresh.Page
---@param report thresh.ContextReport
local function add_heading(page, report)
  local facts = { format.tokens(report.reclaimable) .. " reclaimable" }
  if report.window > 0 then
    table.insert(facts, 1, "makes room at " .. format.tokens(report.threshold))
  end
  facts[#facts + 1] = report.cost and format.cost(report.cost)
  page:add({
    { require("thresh.meter").size(report), "ThreshHeading" },
    { "  " .. table.concat(facts, " · "), "ThreshMuted" },
  })
  if report.warning then
    page:add({ { report.warning, "ThreshError" } })
  end
end

---The whole window as one bar, with a tick at the threshold, and a legend.
---@param page thresh.Page
---@param report thresh.ContextReport
---@param width integer
local function add_kinds(page, report, width)
  local kinds = vim.tbl_filter(function(size)
    return size.tokens > 0
  end, report.kinds)
  local scale = width / math.max(report.window, report.tokens, 1)
  local bar, filled, sum = {}, 0, 0
  for _, size in ipairs(kinds) do
    sum = sum + size.tokens
    local cells = math.max(0, math.min(width, math.ceil(sum * scale)) - filled)
    table.insert(bar, { ("█"):rep(cells), kind_group(size.kind) })
    filled = filled + cells
  end
  for cell = filled + 1, width do
    table.insert(bar, { cell == math.ceil(report.threshold * scale) and "│" or "░", "ThreshMuted" })
  end
  page:add(bar)
  local per_line = math.max(1, math.floor(width / 21))
  for first = 1, #kinds, per_line do
    local legend = {}
    for _, size in ipairs(vim.list_slice(kinds, first, first + per_line - 1)) do
      table.insert(legend, { "■ ", kind_group(size.kind) })
      table.insert(legend, { ("%-19s"):format(size.kind .. " " .. format.tokens(size.tokens)) })
    end
    page:add(legend)
  end
end

---@param page thresh.Page
---@param report thresh.ContextReport
---@param width integer
local function add_history(page, report, width)
  local totals, timeline = report.totals, report.timeline
  if totals.requests == 0 then
    return
  end
  page:add("")
  local text = ("%s: %s in from the cache, %s in uncached, %s out"):format(
    format.count(totals.requests, "request"),
    format.tokens(totals.cached),
    format.tokens(totals.uncached),
    format.tokens(totals.output)
  )
  page:add({ { text, "ThreshMuted" } })
  local peak, cells, sparks = 1, math.min(width, #timeline), {}
  for _, point in ipairs(timeline) do
    peak = math.max(peak, point.tokens)
  end
  for cell = 1, cells do
    local point = timeline[math.ceil(cell * #timeline / cells)]
    sparks[cell] =
      { SPARKS[math.max(1, math.ceil(#SPARKS * point.tokens / peak))], point.mark and "ThreshResized" or "ThreshMuted" }
  end
  if cells > 1 then
    page:add(sparks)
  end
end

---@param item { tokens: integer, pinned: boolean }
---@param word string
---@param group? string
---@param label thresh.Chunk
---@return thresh.Chunk[]
local function row(item, word, group, label)
  return {
    { ("%7s  "):format(format.tokens(item.tokens)) },
    { ("%-11s"):format(word), group },
    label,
    { item.pinned and "  pinned" or "", "ThreshKey" },
  }
end

---@param page thresh.Page
---@param report thresh.ContextReport
local function add_extras(page, report)
  if #report.extras == 0 then
    return
  end
  local is_pinned = {}
  for _, entry in ipairs(report.entries) do
    is_pinned[entry.entryId] = entry.pinned
  end
  page:add("")
  page:add({ { "Servers, skills and images", "ThreshHeading" } })
  for _, extra in ipairs(report.extras) do
    local pinned = #extra.entryIds > 0 and vim.iter(extra.entryIds):all(function(id)
      return is_pinned[id]
    end)
    local size = { tokens = extra.tokens, pinned = pinned }
    page:add(row(size, extra.kind, "ThreshMuted", { extra.name }), { extra = extra, pinned = pinned })
  end
end

---@param report thresh.ContextReport
---@param width integer
---@return thresh.Page page The target of a line is `{ file }`, `{ entry }` or `{ extra, pinned }`.
function M.render(report, width)
  local page = Page.new()
  add_heading(page, report)
  add_kinds(page, report, width)
  add_history(page, report, width)
  page:add("")
  page:add({ { "Files", "ThreshHeading" }, { #report.files == 0 and "  none yet" or "", "ThreshMuted" } })
  for _, file in ipairs(report.files) do
    local chunks = row(file, file.state, STATE_GROUPS[file.state], { file.path })
    table.insert(chunks, { #file.copies > 1 and ("  %d copies"):format(#file.copies) or "", "ThreshMuted" })
    page:add(chunks, { file = file })
  end
  add_extras(page, report)
  page:add("")
  page:add({ { "Entries", "ThreshHeading" }, { "  in the order that the model reads them", "ThreshMuted" } })
  for _, entry in ipairs(report.entries) do
    local place = entry.inCheckpoint and "└ " or ""
    local label = place
      .. format.clip(entry.label, width - 30 - vim.fn.strwidth(place))
      .. (entry.pruned and "  pruned" or "")
    page:add(
      row(entry, entry.kind, kind_group(entry.kind), { label, entry.pruned and "ThreshMuted" or nil }),
      { entry = entry }
    )
  end
  return page
end

return M
