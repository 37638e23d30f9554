-- Three changes in one file and one in another, and their marks.
local expect = require("support.expect")
local reply = require("support.replies")

local M = {}

M.BEFORE = "top\none\ntwo\nthree\nfour\nfive\nsix\nbottom\n"
M.AFTER = "one\ntwo\nTHREE\nfour\nfive\nsix\n"

-- The first line of each hunk.
local MARKS = [[
  local found, namespace = {}, vim.api.nvim_create_namespace("thresh.review")
  for _, mark in ipairs(vim.api.nvim_buf_get_extmarks(vim.fn.bufnr(...), namespace, 0, -1, { details = true })) do
    if mark[4].sign_text then
      table.insert(found, mark[2] + 1)
    end
  end
  return found
]]

function M.marks(world, name)
  return world:lua(MARKS, name)
end

function M.await_marks(world, name, lines)
  expect.eventually(("marks on %s of %s"):format(vim.inspect(lines), name), function()
    return vim.deep_equal(M.marks(world, name), lines)
  end)
end

function M.change_files(world, options)
  world:start({ files = { ["a.txt"] = M.BEFORE, ["b.txt"] = "old\n" }, open = "a.txt", options = options })
  world:ask("change", { reply.read("a.txt"), reply.write("a.txt", M.AFTER), reply.edit("b.txt", "old", "new") })
  world:command("Thresh close")
end

function M.change_and_mark(world)
  M.change_files(world)
  M.await_marks(world, "a.txt", { 1, 3, 6 })
end

function M.await_place(world, name, line)
  world:await_value("[expand('%:t'), line('.')]", { name, line })
end

return M
