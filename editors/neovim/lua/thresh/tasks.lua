---The model's list of tasks, as the meter and the chat write it.
local M = {}

---@type table<thresh.TodoStatus, { mark: string, mark_group: string, text_group?: string }>
local LOOKS = {
  pending = { mark = "○", mark_group = "ThreshMuted" },
  inProgress = { mark = "●", mark_group = "ThreshTaskCurrent", text_group = "ThreshTaskCurrent" },
  done = { mark = "✓", mark_group = "ThreshOk", text_group = "ThreshMuted" },
}

---@param todos thresh.Todo[]
---@return integer
function M.count_done(todos)
  return #vim.tbl_filter(function(todo)
    return todo.status == "done"
  end, todos)
end

---The task in progress, or else the next one.
---@param todos thresh.Todo[]
---@return integer? index Nil when all are done.
function M.current(todos)
  local first_open
  for index, todo in ipairs(todos) do
    if todo.status == "inProgress" then
      return index
    elseif todo.status ~= "done" then
      first_open = first_open or index
    end
  end
  return first_open
end

---@param todo thresh.Todo
---@return thresh.Chunk[]
function M.chunks(todo)
  local look = LOOKS[todo.status]
  return { { "  " }, { look.mark .. " ", look.mark_group }, { todo.text, look.text_group } }
end

---@param todo thresh.Todo
---@return string
function M.plain(todo)
  local texts = vim.tbl_map(function(chunk)
    return chunk[1]
  end, M.chunks(todo))
  return vim.trim(table.concat(texts))
end

return M
