local M = {}

---The token meter, for `%{%...%}` in 'statusline' or 'winbar'. It is empty until a session is open.
---@param options? { plain?: boolean } With `plain`, bare text without highlights or a click handler.
---@return string
function M.statusline(options)
  local meter = require("thresh.meter")
  return options and options.plain and meter.plain() or meter.statusline()
end

---The figures behind the meter, to draw one of your own.
---@return thresh.Usage?
function M.usage()
  return vim.deepcopy(require("thresh.state").usage)
end

---The commands that run in the background.
---@return thresh.Job[]
function M.jobs()
  return vim.deepcopy(require("thresh.state").jobs())
end

return M
