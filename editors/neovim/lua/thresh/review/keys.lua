---The keys that exist while there are changes to review. One that the user has mapped is left alone.
local api = vim.api

local M = {}

---@alias thresh.ReviewKey { key: string, plug: string, label: string }

local KEEP = { key = "gK", plug = "<Plug>(thresh-keep)", label = "keep" }
local TAKE_BACK = { key = "gX", plug = "<Plug>(thresh-takeback)", label = "take back" }
local NEXT = { key = "]g", plug = "<Plug>(thresh-next)", label = "next" }
local PREVIOUS = { key = "[g", plug = "<Plug>(thresh-previous)", label = "previous" }

---@param buffer? integer The global mappings when absent.
---@return vim.api.keyset.get_keymap[]
local function mappings_of(buffer)
  return buffer and api.nvim_buf_get_keymap(buffer, "n") or api.nvim_get_keymap("n")
end

---@param each thresh.ReviewKey
---@param buffer? integer
---@return boolean taken Whether a mapping starts like the key, or the key like it.
local function is_taken(each, buffer)
  return vim.iter(mappings_of(buffer)):any(function(mapping)
    return vim.startswith(mapping.lhs, each.key) or vim.startswith(each.key, mapping.lhs)
  end)
end

---@param each thresh.ReviewKey
---@param buffer? integer
local function map(each, buffer)
  if not (buffer and is_taken(each, buffer) or is_taken(each)) then
    vim.keymap.set("n", each.key, each.plug, { buffer = buffer, desc = "Thresh review: " .. each.label })
  end
end

---@param each thresh.ReviewKey
---@param buffer? integer
local function unmap(each, buffer)
  local is_ours = vim.iter(mappings_of(buffer)):any(function(mapping)
    return mapping.lhs == each.key and mapping.rhs == each.plug
  end)
  if is_ours then
    vim.keymap.del("n", each.key, { buffer = buffer })
  end
end

---@param buffer integer
function M.attach(buffer)
  map(KEEP, buffer)
  map(TAKE_BACK, buffer)
end

---@param buffer integer
function M.detach(buffer)
  unmap(KEEP, buffer)
  unmap(TAKE_BACK, buffer)
end

local is_navigation_offered = false

---These keys are global, since the next change may be in any other file.
---@param wanted boolean
function M.offer_navigation(wanted)
  if wanted ~= is_navigation_offered then
    is_navigation_offered = wanted
    vim.iter({ NEXT, PREVIOUS }):each(wanted and map or unmap)
  end
end

---@return thresh.ReviewKey[] keys Those that work in the current buffer.
function M.hints()
  return vim.tbl_filter(function(each)
    return vim.fn.maparg(each.key, "n") == each.plug
  end, { KEEP, TAKE_BACK, NEXT })
end

return M
