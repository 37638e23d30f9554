---The answers that a question offers, and their keys.
local M = {}

---@type { decision: thresh.Decision, key: string, label: string }[]
M.KNOWN = {
  { decision = "once", key = "gy", label = "allow" },
  { decision = "session", key = "gs", label = "allow for this session" },
  { decision = "always", key = "gA", label = "always allow" },
  { decision = "sandbox", key = "gb", label = "sandbox for this session" },
  { decision = "sandboxAlways", key = "gB", label = "always sandbox" },
  { decision = "deny", key = "gn", label = "deny" },
  { decision = "never", key = "gN", label = "never" },
}

---@class thresh.Offer: thresh.Choice
---@field key string

---@param decision string
---@return { key: string, label: string }
local function known(decision)
  return vim.iter(M.KNOWN):find(function(each)
    return each.decision == decision
  end) or { key = ":Thresh answer " .. decision, label = decision }
end

---An older server names its answers, but has no words for them.
---@param question thresh.Permission
---@return thresh.Choice[]
local function from_options(question)
  return vim.tbl_map(function(decision)
    local is_lasting = decision == "session" or decision == "always"
    return { decision = decision, label = known(decision).label, detail = is_lasting and question.rule or nil }
  end, question.options)
end

---@param question thresh.Permission
---@return thresh.Offer[]
function M.of(question)
  return vim.tbl_map(function(choice)
    local label = choice.label:gsub("^%u", string.lower)
    return { decision = choice.decision, key = known(choice.decision).key, label = label, detail = choice.detail }
  end, question.choices and #question.choices > 0 and question.choices or from_options(question))
end

---For one line, whose end may be cut off: the plain answers come first.
---@param question thresh.Permission
---@return thresh.Offer[]
function M.briefly(question)
  local plain, explained = {}, {}
  for _, choice in ipairs(M.of(question)) do
    table.insert(choice.detail and explained or plain, choice)
  end
  return vim.list_extend(plain, explained)
end

---@param question thresh.Permission
---@return thresh.Decision[]
function M.decisions(question)
  return vim.tbl_map(function(choice)
    return choice.decision
  end, M.of(question))
end

---Whether the answer stops the call. Where `never` is on offer, `deny` only declines a favour, such as saving.
---@param question thresh.Permission
---@param decision thresh.Decision
---@return boolean
function M.is_denial(question, decision)
  return decision == "deny" and not vim.list_contains(M.decisions(question), "never")
end

return M
