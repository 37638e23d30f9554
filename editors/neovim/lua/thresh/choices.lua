---The answers that a question offers, and their keys.
local M = {}

---@type { decision: thresh.Decision, key: string, label: string }[]
M.KEYS = {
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

---@param decision thresh.Decision
---@return string
local function key_of(decision)
  return vim.iter(M.KEYS):find(function(each)
    return each.decision == decision
  end).key
end

---@param question thresh.PermissionParams
---@return thresh.Offer[]
function M.of(question)
  return vim.tbl_map(function(choice)
    local label = choice.label:gsub("^%u", string.lower)
    return { decision = choice.decision, key = key_of(choice.decision), label = label, detail = choice.detail }
  end, question.choices)
end

---For one line, whose end may be cut off: the plain answers come first.
---@param question thresh.PermissionParams
---@return thresh.Offer[]
function M.briefly(question)
  local plain, explained = {}, {}
  for _, choice in ipairs(M.of(question)) do
    table.insert(choice.detail and explained or plain, choice)
  end
  return vim.list_extend(plain, explained)
end

---@param question thresh.PermissionParams
---@return thresh.Decision[]
function M.decisions(question)
  return vim.tbl_map(function(choice)
    return choice.decision
  end, question.choices)
end

---Whether the answer stops the call. Where `never` is on offer, `deny` only declines an extra, such as saving first.
---@param question thresh.PermissionParams
---@param decision thresh.Decision
---@return boolean
function M.is_denial(question, decision)
  return decision == "deny" and not vim.list_contains(M.decisions(question), "never")
end

return M
