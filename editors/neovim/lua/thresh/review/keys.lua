---The keys of a buffer while it has changes to review. One that the user has mapped is left alone.
local api = vim.api

local M = {}

local KEYS = {
  { key = "gK", plug = "<Plug>(thresh-keep)", label = "keep" },
  { key = "gX", plug = "<Plug>(thresh-takeback)", label = "take back" },
  { key = "]g", plug = "<Plug>(thresh-next)", label = "next" },
  { key = "[g", plug = "<Plug>(thresh-previous)", label = "previous", is_implied = true },
}

---@param buffer integer
---@param key string
---@return string rhs Empty if no mapping starts like the key, or the key like it.
local function mapping_near(buffer, key)
  return api.nvim_buf_call(buffer, function()
    return vim.fn.mapcheck(key, "n")
  end)
end

---@param buffer integer
---@param each { key: string, plug: string }
---@return boolean
local function is_ours(buffer, each)
  return vim.iter(api.nvim_buf_get_keymap(buffer, "n")):any(function(mapping)
    return mapping.lhs == each.key and mapping.rhs == each.plug
  end)
end

---@param buffer integer
function M.attach(buffer)
  for _, each in ipairs(KEYS) do
    if mapping_near(buffer, each.key) == "" then
      vim.keymap.set("n", each.key, each.plug, { buffer = buffer, desc = "Thresh review: " .. each.label })
    end
  end
end

---@param buffer integer
function M.detach(buffer)
  for _, each in ipairs(KEYS) do
    if is_ours(buffer, each) then
      vim.keymap.del("n", each.key, { buffer = buffer })
    end
  end
end

---@param buffer integer
---@return { key: string, label: string }[]
function M.hints(buffer)
  return vim.tbl_filter(function(each)
    return not each.is_implied and is_ours(buffer, each)
  end, KEYS)
end

return M
