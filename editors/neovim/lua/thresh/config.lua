---Reads and checks `vim.g.thresh`.
local M = {}

---@class thresh.Config
---@field cmd string[] The server's whole command line.
---@field settings table The keys of config.toml; these win over the file.
---@field chat { position: "left"|"right", width: number }
---@field notify boolean Whether to say that a turn has ended or a question waits, when the chat is hidden.
---@field marks boolean Whether to mark unreviewed changes in their buffers.

---@type thresh.Config
local defaults = {
  cmd = { "thresh", "lsp" },
  settings = {},
  chat = { position = "right", width = 0.4 },
  notify = true,
  marks = true,
}

---@param value any
---@return boolean
local function is_table(value)
  return type(value) == "table"
end

---@param value any
---@return boolean
local function is_boolean(value)
  return type(value) == "boolean"
end

---@type table<string, { [1]: string, [2]: fun(value: any): boolean }>
local rules = {
  cmd = {
    'a list of strings, such as { "thresh", "lsp" }',
    function(value)
      return vim.islist(value)
        and #value > 0
        and vim.iter(value):all(function(word)
          return type(word) == "string"
        end)
    end,
  },
  settings = { "a table", is_table },
  notify = { "true or false", is_boolean },
  marks = { "true or false", is_boolean },
  chat = { "a table", is_table },
  ["chat.position"] = {
    '"left" or "right"',
    function(value)
      return value == "left" or value == "right"
    end,
  },
  ["chat.width"] = {
    "a share of the screen, or a number of columns",
    function(value)
      return type(value) == "number" and value > 0
    end,
  },
}

---@param config table
---@param given table
---@param prefix string
---@param problems string[]
local function merge(config, given, prefix, problems)
  for key, value in vim.spairs(given) do
    local name = prefix .. key
    local rule = rules[name]
    if not rule then
      table.insert(problems, ("vim.g.thresh.%s is not an option; see :help thresh-options"):format(name))
    elseif not rule[2](value) then
      table.insert(problems, ("vim.g.thresh.%s must be %s"):format(name, rule[1]))
    elseif name == "chat" then
      merge(config.chat, value, "chat.", problems)
    else
      config[key] = value
    end
  end
end

---@return thresh.Config config With the default in place of each faulty option.
---@return string[] problems
function M.get()
  local config, problems = vim.deepcopy(defaults), {}
  local given = vim.g.thresh or {}
  if not is_table(given) then
    return config, { "vim.g.thresh must be a table" }
  end
  merge(config, given, "", problems)
  return config, problems
end

return M
